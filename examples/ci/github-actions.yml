# Fails a pull request on new conflicts, and shows them beside the code.
# Assumes a runner or container with bankcheck installed.
name: bankcheck
on: [pull_request]
permissions: {contents: read, security-events: write}
jobs:
  kernels:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: >
          bankcheck --launches launches.json --baseline baseline.json
          --fail-on conflicts,uncoalesced,errors -f sarif -o bankcheck.sarif
      - if: always()
        uses: github/codeql-action/upload-sarif@v3
        with: {sarif_file: bankcheck.sarif}
