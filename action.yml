name: Tapproof
description: Run Tapproof journeys, mark each failing line, and upload the reports.
inputs:
  paths:
    description: Journeys, or folders of them, one to a line.
    default: journeys
  url:
    description: The web page to test, in place of each journey's own.
  shard:
    description: The part of the suite to run, such as 2/3.
  arguments:
    description: More arguments of `tapproof run`, one to a line, such as --tag=smoke.
  artifact-name:
    description: The name under which the results are uploaded. Each job needs its own.
    default: tapproof-results
  run:
    description: Set it to false to only install `tapproof`, for a later step to call.
    default: "true"

runs:
  using: composite
  steps:
    - name: Install Tapproof
      shell: bash
      run: pipx install "$GITHUB_ACTION_PATH"

    - name: Run the journeys
      if: inputs.run == 'true'
      shell: bash
      # The inputs travel as variables, so that none of them can act as shell code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: |
        arguments=(--frozen --junit tapproof-results/junit.xml)
        while IFS= read -r line; do
          if [ -n "$line" ]; then arguments+=("$line"); fi
        done <<< "$INPUT_PATHS"$'\n'"$INPUT_ARGUMENTS"
        if [ -n "$INPUT_URL" ]; then arguments+=(--url "$INPUT_URL"); fi
        if [ -n "$INPUT_SHARD" ]; then arguments+=(--shard "$INPUT_SHARD"); fi
        exec tapproof run "${arguments[@]}"

    - name: Upload the results
      if: ${{ !cancelled() && inputs.run == 'true' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: tapproof-results
