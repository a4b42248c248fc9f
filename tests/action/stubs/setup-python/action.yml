name: Stand-in for actions/setup-python
description: Hands over the interpreter that STUB_PYTHON names. With none it fails, as it does on most self-hosted systems.
inputs:
  python-version:
    description: Not read.
  update-environment:
    description: Whether the interpreter stays on the job's PATH.
    default: "true"
outputs:
  python-path:
    description: The interpreter.
    value: ${{ steps.find.outputs.path }}
runs:
  using: composite
  steps:
    - id: find
      shell: bash
      env:
        UPDATE: ${{ inputs.update-environment }}
      run: |
        test -x "$STUB_PYTHON"
        echo "path=$STUB_PYTHON" >>"$GITHUB_OUTPUT"
        if [[ $UPDATE == true ]]; then dirname "$STUB_PYTHON" >>"$GITHUB_PATH"; fi
