#!/usr/bin/env bash
# The Action's step: picks a Python that works here, installs covbot's dependencies beside it, and runs covbot.
set -euo pipefail
scripts=$GITHUB_ACTION_PATH/action

# Git Bash would rewrite an input such as `path-map: /app=.` into a Windows path.
export MSYS2_ENV_CONV_EXCL="COVBOT_INPUT_${MSYS2_ENV_CONV_EXCL:+;$MSYS2_ENV_CONV_EXCL}"

works() {
  local probe='import importlib.util, sys; sys.exit(sys.version_info < (3, 11) or not importlib.util.find_spec("pip"))'
  "$1" -I -c "$probe" >/dev/null 2>&1
}

fail() {
  echo "::error title=covbot has no verdict::$1" >&2
  echo "verdict=error" >>"$GITHUB_OUTPUT"
  exit 2
}

# In a container job, setup-python hands over the host's build. It does not find its own libpython there without help,
# and it does not start at all where the container's C library is older than the host's.
use_setup_python() {
  local libraries="${COVBOT_SETUP_PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
  LD_LIBRARY_PATH=$libraries works "$COVBOT_SETUP_PYTHON" || return 1
  if [[ $RUNNER_OS == Linux ]]; then export LD_LIBRARY_PATH=$libraries; fi
  python=$COVBOT_SETUP_PYTHON
}

# Newest first, since a newer Python parses more syntax.
use_python_on_path() {
  for python in python3.{15..11} python3 python; do
    if works "$python"; then
      echo "covbot runs on $(command -v "$python"), since actions/setup-python gave no Python that works here." >&2
      return
    fi
  done
  return 1
}

python=$COVBOT_INPUT_PYTHON
if [[ $python ]]; then
  works "$python" || fail "The input python names no Python 3.11 or newer with pip. Give its command or its path."
else
  use_setup_python || use_python_on_path ||
    fail "This job has no Python 3.11 or newer with pip. Install one before this step, or name one in the input python."
fi

python=$("$python" -I -X utf8 "$scripts/install.py") ||
  fail "covbot cannot install its dependencies. The cause is in the lines above."
exec "$python" -I -X utf8 "$scripts/launch.py"
