rules:
  unpinned-uses:
    config:
      policies:
        # The docs and `covbot init` name a release of covbot by its tag.
        OWNER/covbot: ref-pin
        "*": hash-pin
