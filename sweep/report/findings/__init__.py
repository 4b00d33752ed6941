"""What the results show. Each finding is a pure function of the table and carries its evidence."""

from dataclasses import dataclass

from sweep.phrases import counted
from sweep.report.findings import axes, curves
from sweep.report.findings.effects import fit_ranks, fit_scores
from sweep.report.findings.finding import Finding, Kind
from sweep.report.survey import Survey
from sweep.results import State

__all__ = ["Finding", "Kind", "Verdict", "judge"]

_FEWEST = 4  # finished trials


@dataclass(frozen=True)
class Verdict:
    findings: list[Finding]  # the most pressing first
    caveat: str = ""  # what could not be judged

    def of(self, kind: Kind) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind is kind]


def judge(survey: Survey) -> Verdict:
    finished = sum(r.state in (State.COMPLETE, State.STOPPED, State.DIVERGED) for r in survey.records)
    if finished < _FEWEST:
        return Verdict([], f"Too few trials to claim anything: {finished} finished, of {_FEWEST} needed.")
    if not survey.entries:
        return Verdict(
            [], f"Too few trials to claim anything: none of {counted(finished, 'trial')} completed."
        )
    scores = fit_scores(survey)
    fits = [fit for fit in (scores, fit_ranks(survey)) if fit]
    found = [
        *curves.unigram(survey),
        *curves.trained_longer(survey),
        *axes.edges(survey, fits),
        *axes.cliffs(survey),
        *curves.endings(survey),
    ]
    if not any(finding.kind is Kind.OVERFIT for finding in found):
        found += curves.underfit(survey, fits)
    found += axes.interactions(survey, fits)
    found += axes.strongest(survey, fits, exempt=_axes_of(found))
    if scores:
        found += axes.flats(survey, scores, exempt=_axes_of(found))
    if survey.axes and not fits:
        return Verdict(found, "Too few trials to tell what each parameter does from chance.")
    return Verdict(found, "" if found else "Nothing in these trials stands out from chance.")


def _axes_of(findings: list[Finding]) -> set[str]:
    return {name for finding in findings for name in finding.axes}
