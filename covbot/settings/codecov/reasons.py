"""Why a key that Codecov accepts does nothing in covbot."""

HOSTED = "belongs to the hosted service."
UPLOADS = "counts uploads, which are not reports; run covbot once, after all suites, and set expect-reports."
WAITING = "covbot runs where its step stands; order the jobs with `needs`."
NO_FLAG_DATA = "a gate whose flags have no data is skipped, and says why."
UNUSED = "has no counterpart."
