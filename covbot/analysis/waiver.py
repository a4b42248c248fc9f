"""A waiver turns failed gates into informational ones for one pull request, and records what did it."""

from collections.abc import Iterable

from covbot.model.outcome import Outcome

LONGEST_REASON = 200
_BY_LABEL = "label "


def waive(outcome: Outcome, reason: str | None) -> Outcome:
    """The gates keep their status, so the verdict is still `failed`. Only the exit code and the checks change."""
    if not reason:
        return outcome
    reason = reason if len(reason) <= LONGEST_REASON else reason[: LONGEST_REASON - 1] + "…"
    gates = (gate._replace(informational=True, waived=reason) if gate.blocks else gate for gate in outcome.gates)
    return outcome._replace(gates=tuple(gates))


def label_reason(waiver_label: str, labels: Iterable[str]) -> str | None:
    """`label coverage-waived`, if the pull request has that label. Case is ignored, as GitHub ignores it."""
    found = waiver_label and waiver_label.casefold() in map(str.casefold, labels)
    return _BY_LABEL + waiver_label if found else None


def rewaive_for_relay(outcome: Outcome, waiver_label: str, labels: Iterable[str]) -> Outcome:
    """Only the relay can vouch for a label, so a saved result's claim of one is dropped.

    A saved reason stands, since the fork's run could as well have lowered its target, but it says where it came from.
    """
    gates = []
    for gate in outcome.gates:
        if gate.waived and gate.waived.startswith(_BY_LABEL):
            gate = gate._replace(informational=False, waived=None)
        elif gate.waived:
            gate = gate._replace(waived=f"the pull request's own run: {gate.waived}")
        gates.append(gate)
    return waive(outcome._replace(gates=tuple(gates)), label_reason(waiver_label, labels))
