# Journeys on an Android emulator. Copy this to .github/workflows/. See docs/ci.md.
name: Tapproof on Android
on: [push, pull_request]
permissions:
  contents: read

jobs:
  emulator:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/tapproof@TAG # Where your copy of Tapproof is.
        with:
          run: false
      - run: ./gradlew assembleDebug
      - name: Let the emulator use KVM
        run: sudo chmod a+rw /dev/kvm
      - uses: reactivecircus/android-emulator-runner@v2
        with:
          api-level: 34
          arch: x86_64
          # Each line of the script is a command of its own.
          script: tapproof run journeys/ --apk app/build/outputs/apk/debug/app-debug.apk --frozen --junit tapproof-results/junit.xml
        env:
          PASSWORD: ${{ secrets.TEST_PASSWORD }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: tapproof-results, path: tapproof-results}
