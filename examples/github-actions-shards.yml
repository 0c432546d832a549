# A web suite in three shards, with one merged report. Copy this to .github/workflows/. See docs/ci.md.
name: Tapproof
on: [push, pull_request]
permissions:
  contents: read

jobs:
  journeys:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/tapproof@TAG # Where your copy of Tapproof is.
        with:
          paths: journeys
          shard: ${{ matrix.shard }}/3
          artifact-name: shard-${{ matrix.shard }}
        env:
          PASSWORD: ${{ secrets.TEST_PASSWORD }}

  report:
    needs: journeys
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/tapproof@TAG
        with:
          run: false
      - uses: actions/download-artifact@v5
        with: {pattern: shard-*, path: shards}
      - run: tapproof report shards/*/
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: tapproof-results, path: tapproof-results}
