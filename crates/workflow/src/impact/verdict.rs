//! The one verdict on a change: the worst of its changes, its linked teams and the house rules.
//! Pages, mails, the API and the exit status of `check` all take it from here.

use countersign_schema::{Explanation, Grade};

use super::{Findings, Impact, Status};
use crate::base::input;

const TEAMS_NAMED: usize = 5;
const FIRST_VERSION: &str = "Valid, and the first version";

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Verdict {
    pub grade: Grade,
    /// A sentence or two.
    pub summary: String,
}

impl Verdict {
    /// If the schema `follows` a version but has no explanation, that version could not be read.
    pub fn of<'a>(
        follows: bool,
        explanation: Option<&Explanation>,
        impact: impl IntoIterator<Item = &'a Impact>,
    ) -> Self {
        let on_changes = match explanation {
            Some(found) => Self { grade: found.grade(), summary: found.summary() },
            None if follows => Self::new(Grade::Risky, "The current version could not be analysed"),
            None => Self::new(Grade::Safe, FIRST_VERSION),
        };
        on_changes.with(impact)
    }

    /// The verdict on a change set, from that on each of its subjects.
    pub fn of_all<'a>(all: impl IntoIterator<Item = (&'a str, &'a Self)>) -> Self {
        let all: Vec<(&str, &Self)> = all.into_iter().collect();
        let grade = all.iter().map(|(_, each)| each.grade).max().unwrap_or(Grade::Safe);
        let worst: Vec<_> = all.iter().filter(|(_, each)| each.grade == grade).collect();
        let summary = match (&all[..], &worst[..]) {
            ([], _) => "Nothing has changed.".to_owned(),
            ([(_, only)], _) => only.summary.clone(),
            ([_, _], _) if grade == Grade::Safe => {
                "The changes to both subjects are safe.".to_owned()
            }
            _ if grade == Grade::Safe => {
                format!("The changes to all {} subjects are safe.", all.len())
            }
            (_, [(subject, only)]) => {
                format!(
                    "Of {} subjects, `{subject}` has a {grade} change. {}",
                    all.len(),
                    only.summary
                )
            }
            _ => format!("{} of {} subjects have {grade} changes.", worst.len(), all.len()),
        };
        Self { grade, summary }
    }

    /// A tagged field makes it risky at least, so that no policy lets it through unseen.
    #[must_use]
    pub fn and(self, findings: &Findings) -> Self {
        let (tags, rules) = (Vec::from_iter(findings.tags()), findings.blocking().len());
        let mut verdict = self;
        if !tags.is_empty() {
            let why = format!("It touches data tagged {}.", input::listed(&tags));
            verdict = verdict.at_least(Grade::Risky, why);
        }
        match rules {
            0 => verdict,
            1 => verdict.at_least(Grade::Breaking, "It breaks a house rule.".to_owned()),
            _ => verdict.at_least(Grade::Breaking, format!("It breaks {rules} house rules.")),
        }
    }

    fn at_least(self, grade: Grade, why: String) -> Self {
        let summary =
            if self.summary == FIRST_VERSION { why } else { format!("{why} {}", self.summary) };
        Self { grade: self.grade.max(grade), summary }
    }

    /// What the registry objects to is breaking, whatever our own analysis finds.
    pub(crate) fn given(self, objections: &[String]) -> Self {
        match self.grade == Grade::Breaking || objections.is_empty() {
            true => self,
            false => Self::new(Grade::Breaking, "The registry would refuse it."),
        }
    }

    pub(crate) fn new(grade: Grade, summary: &str) -> Self {
        Self { grade, summary: summary.to_owned() }
    }

    /// A broken team replaces a milder summary, whose advice on upgrade order would be wrong.
    pub(crate) fn with<'a>(self, impact: impl IntoIterator<Item = &'a Impact>) -> Self {
        let broken = impact.into_iter().filter(|each| each.status == Status::Breaks);
        let teams: Vec<&str> = broken.map(|each| each.team.as_str()).collect();
        let teams = match teams.split_last() {
            None => return self,
            Some((only, [])) => (*only).to_owned(),
            Some(_) if teams.len() > TEAMS_NAMED => format!("{} linked teams", teams.len()),
            Some((last, others)) => format!("{} and {last}", others.join(", ")),
        };
        let summary = match self.grade {
            Grade::Breaking => format!("It breaks {teams}. {}", self.summary),
            Grade::Safe | Grade::Risky => format!("It breaks {teams}."),
        };
        Self { grade: Grade::Breaking, summary }
    }
}
