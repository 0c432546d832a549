# Copy this to .github/workflows/tapproof.yml, and keep the job that you need. See docs/ci.md.
name: Tapproof
on: [push, pull_request]
permissions:
  contents: read
env:
  TAPPROOF: ${{ vars.TAPPROOF_SOURCE }} # Where your copy of Tapproof is, such as git+https://HOST/tapproof@TAG
  PASSWORD: ${{ secrets.TEST_PASSWORD }} # For journeys that say `secrets: [PASSWORD]`

jobs:
  on-the-runner:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: pipx install "$TAPPROOF"
      - name: Start the app # Put your own command here.
        run: |
          python3 -m http.server 8000 --bind 127.0.0.1 --directory site > app.log 2>&1 &
          curl --fail --silent --retry 30 --retry-delay 1 --retry-all-errors --output /dev/null http://127.0.0.1:8000/
      - run: tapproof run journeys/ --url http://127.0.0.1:8000/ --frozen --junit tapproof-results/junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: runner-results, path: tapproof-results}

  on-the-gateway:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: pipx install "$TAPPROOF"
      - run: ./gradlew assembleDebug
      - run: >-
          exec tapproof run journeys/ --apk app/build/outputs/apk/debug/app-debug.apk
          --gateway "$GATEWAY" --build "$GITHUB_SHA" --frozen --junit tapproof-results/junit.xml
        env:
          GATEWAY: ${{ vars.TAPPROOF_GATEWAY }}
          TAPPROOF_API_KEY: ${{ secrets.TAPPROOF_API_KEY }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: gateway-results, path: tapproof-results}
