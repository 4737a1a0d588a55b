//! One answer, three ways to print it: for a terminal, as JSON, and as a pull request's comment.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde_json::{Value, json};

use crate::exit::{Exit, report, say};
use crate::remote::Failure;

#[derive(Clone, Copy, clap::Args)]
#[group(skip)]
pub struct Output {
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,

    /// Print the result as Markdown, for a pull request's comment
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

/// In every text, what stands in backticks is code.
pub enum Line {
    Title(Tone, String),
    Text(String),
    /// With a label, such as a grade.
    Item(Tone, String, String),
    Link(String),
}

impl Tone {
    fn style(self) -> Style {
        let colour = match self {
            Self::Plain => None,
            Self::Good => Some(AnsiColor::Green),
            Self::Warning => Some(AnsiColor::Yellow),
            Self::Bad => Some(AnsiColor::Red),
        };
        Style::new().bold().fg_color(colour.map(Into::into))
    }
}

/// Other people's words must not move the cursor, or start a line that a CI runner takes as a command.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Nor may they become markup, a link or a mention.
fn markdown(text: &str) -> String {
    let (text, mut out) = (one_line(text), String::new());
    let parts: Vec<&str> = text.split('`').collect();
    for (index, part) in parts.iter().enumerate() {
        if index % 2 == 1 && index + 1 < parts.len() && !part.is_empty() {
            out += &format!("`{part}` ");
            continue;
        }
        for c in part.strip_prefix(' ').filter(|_| index > 0).unwrap_or(part).chars() {
            out.extend("\\*_[]<>&~|".contains(c).then_some('\\'));
            out.push(c);
            out.extend("@/".contains(c).then_some('\u{200b}'));
        }
    }
    out.replace("` .", "`.").replace("` ,", "`,").replace("` :", "`:").trim_end().to_owned()
}

impl Output {
    pub fn print(self, answer: &Value, lines: Vec<Line>) {
        if self.json {
            return say(answer);
        }
        let mut out = anstream::stdout();
        for line in lines {
            let _ = match (line, self.markdown) {
                (Line::Title(_, text), true) => writeln!(out, "### {}", markdown(&text)),
                (Line::Text(text), true) => writeln!(out, "\n{}\n", markdown(&text)),
                (Line::Item(_, label, text), true) => {
                    writeln!(out, "- **{}** {}", markdown(&label), markdown(&text))
                }
                (Line::Link(url), true) => writeln!(out, "\n[Open in Countersign]({url})"),
                (Line::Title(tone, text), false) => {
                    writeln!(out, "{0}{1}{0:#}", tone.style(), one_line(&text))
                }
                (Line::Text(text) | Line::Link(text), false) => {
                    writeln!(out, "{}", one_line(&text).trim_start_matches([':', '#', ' ']))
                }
                (Line::Item(tone, label, text), false) => {
                    writeln!(out, "  {0}{label:9}{0:#} {1}", tone.style(), one_line(&text))
                }
            };
        }
    }

    /// Where a program reads the output, a failure is part of it.
    pub fn conclude(self, outcome: Result<Exit>) -> Exit {
        let error = match outcome {
            Ok(exit) => return exit,
            Err(error) => error,
        };
        if self.json || self.markdown {
            let problem = match error.downcast_ref::<Failure>() {
                Some(failure) => failure.problem.clone(),
                None => json!({ "code": "invalid", "detail": format!("{error:#}") }),
            };
            let title = Line::Title(
                Tone::Bad,
                problem["title"].as_str().unwrap_or("Countersign could not do this").to_owned(),
            );
            self.print(&json!({ "error": problem }), vec![title, Line::Text(format!("{error:#}"))]);
        }
        report(&error)
    }
}
