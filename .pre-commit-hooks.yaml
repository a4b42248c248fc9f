- id: covbot
  name: covbot
  description: Check that the commits being pushed are covered by tests. Run the tests with coverage first.
  entry: covbot check --committed
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
