//! Brings the plain schema form to life: colours and line numbers behind its text area, and the
//! verdict beside it, which the server renders just as it does for the whole page.

mod highlight;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{
    Element, Event, EventTarget, FormData, HtmlDocument, HtmlFormElement, HtmlTextAreaElement,
    SubmitEvent, UrlSearchParams,
};

use super::text_area;

const PAUSE: Duration = Duration::from_millis(300);

/// Of a line, as in `editor.css`.
const LINE_PIXELS: i32 = 20;
/// A text with a longer line is not coloured, since the backdrop is no wider.
const LONGEST_LINE: usize = 5_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Checked {
    pub html: String,
    pub fault_line: Option<usize>,
    /// The schema after the button that was pressed.
    pub schema: Option<String>,
}

/// `form` is the whole form, encoded as a query.
#[server(prefix = "/fn", endpoint = "check-schema")]
async fn check_schema(form: String) -> Result<Checked, ServerFnError> {
    let workflow = crate::web::workflow_of_caller()?;
    crate::pages::check_as_typed(&workflow, &form)
        .await
        .map_err(|fault| ServerFnError::new(crate::log_fault(&fault)))
}

#[island]
pub fn Editor(fault_line: Option<usize>) -> impl IntoView {
    Effect::new(move || {
        if let Some(parts) = Parts::find() {
            parts.wake(fault_line)
        }
    });
    view! { <pre id="backdrop" aria-hidden="true"></pre> }
}

struct Parts {
    area: HtmlTextAreaElement,
    form: HtmlFormElement,
    backdrop: Element,
    analysis: Element,
    /// Counts edits, so that the answer about an older text is dropped.
    turn: Cell<u32>,
    fault_line: Cell<Option<usize>>,
}

impl Parts {
    fn find() -> Option<Rc<Self>> {
        let area = text_area("schema")?;
        let [backdrop, analysis] =
            ["backdrop", "opinion"].map(|id| document().get_element_by_id(id));
        Some(Rc::new(Self {
            form: area.form()?,
            area,
            backdrop: backdrop?,
            analysis: analysis?,
            turn: Cell::new(0),
            fault_line: Cell::default(),
        }))
    }

    fn wake(self: Rc<Self>, fault_line: Option<usize>) {
        self.paint(fault_line);
        // After Back the browser puts the typed text into a page that has the first text's verdict.
        self.on(&window(), "pageshow", |parts, _| parts.catch_up());
        Rc::clone(&self).catch_up();
        self.on(&self.area, "scroll", |parts, _| parts.paint_what_shows());
        // Its corner can be dragged to make it taller.
        self.on(&self.area, "pointermove", |parts, _| {
            if parts.backdrop.scroll_height() <= parts.backdrop.client_height() {
                parts.paint_what_shows();
            }
        });
        self.on(&self.area, "input", |parts, _| parts.edited());
        self.on(&self.form, "change", |parts, event| {
            let area = event.target().and_then(|it| it.dyn_into::<HtmlTextAreaElement>().ok());
            let is_prose = area.is_some_and(|area| area.id() != "data_contract");
            if !is_prose {
                parts.edited();
            }
        });
        self.on(&self.form, "submit", |parts, event| {
            let button = event.dyn_ref().and_then(SubmitEvent::submitter);
            if let Some(does) = button
                .filter(|button| button.has_attribute("data-edits"))
                .and_then(|button| button.get_attribute("value"))
            {
                event.prevent_default();
                parts.outdate();
                spawn_local(parts.check(does));
            }
        });
    }

    /// For as long as the page lives.
    fn on(self: &Rc<Self>, target: &EventTarget, name: &str, handle: fn(Rc<Self>, Event)) {
        let parts = Rc::clone(self);
        let listener = Closure::<dyn Fn(Event)>::new(move |event| handle(Rc::clone(&parts), event));
        let _ =
            target.add_event_listener_with_callback(name, listener.into_js_value().unchecked_ref());
    }

    fn paint(&self, fault_line: Option<usize>) {
        self.fault_line.set(fault_line);
        self.paint_what_shows();
    }

    /// Only the lines in view, so that a key costs the same however long the schema is.
    fn paint_what_shows(&self) {
        let text = self.area.value();
        let is_coloured = text.split('\n').all(|line| line.len() <= LONGEST_LINE);
        let (top, left) = (self.area.scroll_top().max(0), self.area.scroll_left());
        let [first, count] = [top, self.area.client_height() + 2 * LINE_PIXELS]
            .map(|pixels| (pixels / LINE_PIXELS) as usize);
        let shown = if is_coloured { first..first + count } else { 0..0 };
        self.backdrop.set_inner_html(&highlight::lines(&text, shown, self.fault_line.get()));
        self.backdrop.set_class_name(if is_coloured { "coloured" } else { "" });
        self.backdrop.set_scroll_top(top % LINE_PIXELS);
        self.backdrop.set_scroll_left(left);
    }

    fn catch_up(self: Rc<Self>) {
        if self.area.default_value().is_ok_and(|first| first != self.area.value()) {
            self.edited();
        }
    }

    /// From now on, answers about the text as it was are dropped, and so is what Validate said.
    fn outdate(&self) -> u32 {
        document().get_element_by_id("outcome").inspect(|outcome| outcome.remove());
        self.turn.update(|turn| turn + 1);
        self.turn.get()
    }

    fn edited(self: Rc<Self>) {
        self.paint(None);
        let turn = self.outdate();
        let _ = self.analysis.set_attribute("aria-busy", "true");
        set_timeout(
            move || {
                if self.turn.get() == turn {
                    spawn_local(self.check(String::new()))
                }
            },
            PAUSE,
        );
    }

    async fn check(self: Rc<Self>, does: String) {
        let turn = self.turn.get();
        let Ok(form) = FormData::new_with_form(&self.form)
            .and_then(|data| UrlSearchParams::new_with_str_sequence_sequence(&data))
        else {
            return;
        };
        form.set("do", &does);
        let checked = check_schema(form.to_string().into()).await;
        if self.turn.get() != turn {
            return;
        }
        match checked {
            Ok(Checked { html, fault_line, schema }) => {
                if let Some(schema) = schema {
                    self.replace_text(&schema);
                    self.outdate();
                }
                self.analysis.set_inner_html(&html);
                self.paint(fault_line);
            }
            Err(_) => self
                .analysis
                .set_text_content(Some("The check did not answer. Validate still works.")),
        }
        let _ = self.analysis.remove_attribute("aria-busy");
    }

    /// As if the part that differs were typed, so that the browser's undo takes a short one back.
    fn replace_text(&self, new: &str) {
        const MOST_TYPED: usize = 20_000;
        // Chromium lays the text out again after each line, and a thousand take it seconds.
        const MOST_LINES: usize = 150;
        let [old, wanted] =
            [&self.area.value(), new].map(|text| text.encode_utf16().collect::<Vec<_>>());
        let (start, end) = common_ends(&old, &wanted);
        let typed = &wanted[start..wanted.len() - end];
        let lines = typed.iter().filter(|&&unit| unit == u16::from(b'\n')).count();
        if old != wanted && typed.len() <= MOST_TYPED && lines <= MOST_LINES {
            let _ = self.area.focus();
            let _ = self.area.set_selection_range(start as u32, (old.len() - end) as u32);
            let page: HtmlDocument = document().unchecked_into();
            let _ = page.exec_command_with_show_ui_and_value(
                "insertText",
                false,
                &String::from_utf16_lossy(typed),
            );
        }
        if self.area.value() != new {
            self.area.set_value(new);
        }
    }
}

/// How many items they share at their start, and then at their end.
fn common_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    (start, ends.take_while(|(a, b)| a == b).count())
}
