//! What a string stands for: text, a label, or a value that should not have been in quotes.

use super::{
    Blanks, FrameKind, Next, Parser, State, Stop, SuspectStrings, escapes, scan, swallowed,
};
use crate::decode::RepairKind;
use crate::decode::exact::Exact;
use crate::decode::plan::{Breach, Expect, Labels, Plan, TextChecks, one_of};
use crate::decode::tree::{Node, Span, Status};
use crate::schema::Class;

/// How many times over JSON text may be quoted.
const MOST_EMBEDDINGS: u8 = 4;

impl Parser {
    /// Reads on in a string and, once it has closed, judges it by what the plan expects.
    #[inline(always)]
    pub(super) fn rest_of_string(&mut self, text: &str, at: &mut usize) -> Next {
        let content = self.string_content(text, at);
        match (content, &self.plan.expects) {
            // Only a string that had to be copied, as one with escapes is, is searched for
            // garbling.
            (Ok(content), Expect::Text(checks)) => match self
                .copy_start
                .and_then(|_| self.sign_of_garbling(text, *at, content))
            {
                Some(breach) => self.refuse_text(text, checks, content, &[breach]),
                None => self.text(text, checks, content),
            },
            // The schema asks for `["a"]`, and the model wrote `"a"`. A string such as `"[\"a\"]"`
            // holds the list itself, and goes to `quoted` below.
            (Ok(content), Expect::OptionalAsList(item))
                if !self.spanned(text, content).trim_start().starts_with('[')
                    && self.repair(RepairKind::BareItem) =>
            {
                // It is the item without its list, so it is read again as that, from its opening quote.
                self.forget_string();
                self.plan = item;
                *at = self.token_start - 1;
                return Ok(State::Value);
            }
            (Ok(content), Expect::Labels(labels)) => self.label(text, labels, content),
            (Ok(_), Expect::Skipped) => self.forget_string(),
            (Ok(content), _) => self.quoted(text, content)?,
            // The string has not closed. A partial value shows it as far as it has come.
            (Err(stop), _) => {
                self.show_string(*at);
                return Err(stop);
            }
        }
        Ok(State::AfterValue)
    }

    /// What shows that a string with escapes, which ends at `end`, is not the text that the model meant.
    #[inline(never)]
    fn sign_of_garbling(&self, text: &str, end: usize, content: Span) -> Option<Breach> {
        // `"\frac{1}{2}"` is valid JSON, but begins with a form feed. If the source has exactly the
        // text that was read, the escape was meant.
        if self.has_doubtful_escape
            && escapes::has_lone_backslash(&text[self.token_start..end])
            && !self.is_exact_copy(self.spanned(text, content))
        {
            return Some(Breach::new(
                r"each backslash of the text written twice, as in \\frac",
                "a single one, which JSON reads as a control character",
            ));
        }
        let FrameKind::Object(object) = self.top.kind else {
            return None;
        };
        // For example, `"note":"late</note>\n<parameter name=\"eta\">3"`.
        swallowed::holds_rest_of_call(
            self.spanned(text, content),
            object.keys.get(self.top.current as usize),
        )
        .then(|| {
            Breach::new(
                "only this field's value",
                "the markup of a tool call after it",
            )
        })
    }

    fn refuse_text(&mut self, text: &str, checks: &TextChecks, content: Span, breaches: &[Breach]) {
        breaches.iter().for_each(|breach| self.breach(breach));
        // A partial value may have shown this text as it grew, and never takes anything back.
        if checks.grows {
            self.set(self.slot, Node::Text(content, Status::Faulty));
        } else {
            self.reject_string(text, content);
        }
    }

    /// Lets a partial value see the string as far as `at`, if it is free text.
    #[inline(always)]
    pub(super) fn show_string(&mut self, at: usize) {
        if let Expect::Text(TextChecks { grows: true, .. }) = self.plan.expects {
            self.set(self.slot, Node::Text(self.string_so_far(at), Status::Open));
        }
    }

    #[inline(always)]
    fn text(&mut self, text: &str, checks: &TextChecks, content: Span) {
        if checks.is_sure(self.spanned(text, content), 0..content.len()) {
            self.keep(
                text,
                self.plan,
                self.slot,
                Node::Text(content, Status::Valid),
            );
        } else {
            self.checked_text(text, self.plan, checks, content);
        }
    }

    #[inline(never)]
    pub(super) fn checked_text(
        &mut self,
        text: &str,
        plan: &Plan,
        checks: &TextChecks,
        mut content: Span,
    ) {
        let mut breaches = Vec::new();
        // The choice comes first, so that the other checks see the label in its proper case.
        if let Some(name) = checks.choices {
            match self.choice(text, name, content) {
                Ok(label) => content = label,
                Err(breach) => breaches.push(breach),
            }
        }
        let written = self.spanned(text, content);
        breaches.append(&mut checks.breaches(written));

        if !breaches.is_empty() {
            return self.refuse_text(text, checks, content, &breaches);
        }
        let node = match checks.respell {
            // Free-form JSON travels as text in a string, and serde is shown the value inside.
            _ if checks.parsed.is_some_and(|parsed| parsed.is_json) => {
                let json = written.to_owned();
                match self.tree.add_json_text(&json) {
                    Ok(node) => node,
                    Err(found) => {
                        return self.refuse_text(
                            text,
                            checks,
                            content,
                            &[Breach::new("JSON text in a string", found)],
                        );
                    }
                }
            }
            // Both spellings are copied side by side, since a node has room for only one span.
            Some(respell) => {
                let (respelled, written) = (respell(written), written.to_owned());
                let written = self.tree.copy(&written);
                Node::Respelled {
                    written,
                    len: self.tree.copy(&respelled).len() as u16,
                }
            }
            None => Node::Text(content, Status::Valid),
        };
        self.keep(text, plan, self.slot, node);
    }

    fn choice(&mut self, text: &str, name: &str, content: Span) -> Result<Span, Breach> {
        let list = self
            .options
            .choices
            .list(name)
            .map_err(|missing| Breach::new("choices", missing.to_string()))?
            .clone();
        let written = self.spanned(text, content);
        match list.find(written).map(|label| (label, label == written)) {
            Some((_, true)) => Ok(content),
            Some((label, false)) if self.repair(RepairKind::LabelCase) => Ok(self.tree.copy(label)),
            _ => Err(Breach::new(
                one_of(list.names.iter().map(String::as_str)),
                "another string",
            )),
        }
    }

    #[inline(never)]
    fn label(&mut self, text: &str, labels: &'static Labels, content: Span) {
        let written = self.spanned(text, content);
        let index = match labels.names.find(written, 0) {
            // An alias or another letter case is accepted only as a repair.
            None => labels
                .names
                .find_loosely(written, true)
                .and_then(|(index, kind)| self.repair(kind).then_some(index)),
            exact => exact,
        };
        if let Some(index) = index {
            self.keep(
                text,
                self.plan,
                self.slot,
                Node::Label(labels, index as u32),
            );
        } else {
            let plan = self.plan;
            self.violation(|| format!("expected {}, found another string", plan.expected()));
            self.reject_string(text, content);
        }
    }

    fn reject_string(&mut self, text: &str, content: Span) {
        self.reject(&serde_json::Value::from(self.spanned(text, content)).to_string());
    }

    /// Handles a string where the plan wants none. It may be the right value in quotes, such as
    /// `"7"`, `"true"` or `"{\"n\":1}"`.
    #[cold]
    fn quoted(&mut self, text: &str, content: Span) -> Result<(), Stop> {
        let written = self.spanned(text, content).to_owned();
        self.forget_string();
        let takes = |class| self.options.repairs && self.plan.takes().meets(class);
        let is_read = match written.trim_start().as_bytes() {
            [b'{', ..] if takes(Class::OBJECT) => self.embedded(&written)?,
            [b'[', ..] if takes(Class::LIST) => self.embedded(&written)?,
            _ if takes(Class::BOOLEAN) && (written == "true" || written == "false") => {
                self.repair(RepairKind::Quoted);
                self.boolean(text, written == "true");
                true
            }
            _ if takes(Class::NUMBER)
                && !may_be_thousands(&written)
                && let Some(number) = Exact::from_json(&written) =>
            {
                self.repair(RepairKind::Quoted);
                self.any_number(text, &written, &number);
                true
            }
            _ => false,
        };
        if !is_read {
            self.mismatch("a string", &serde_json::Value::from(written).to_string());
        }
        Ok(())
    }

    /// Reads `json` as the current value. `false` if it is not one whole JSON value.
    fn embedded(&mut self, json: &str) -> Result<bool, Stop> {
        if self.embedding == MOST_EMBEDDINGS {
            return Ok(false);
        }
        // The parser runs on the string's content as if it were a reply. What it must come back to
        // is saved first.
        let (plan, slot, depth) = (self.plan, self.slot, self.parents.len());
        let open_slots = self.tree.slots.len();
        let (faults, described) = (self.faults, self.violations.len());
        self.repair(RepairKind::JsonInString);
        // This frame makes the inner run stop when its value closes.
        self.push(FrameKind::Outside, plan, 0)?;
        self.at = 0;
        self.state = State::Value;
        self.blanks = Blanks::NONE;
        self.embedding += 1;
        // The strings so far point into the outer text, which is out of reach in there.
        let suspects = std::mem::replace(&mut self.suspects, SuspectStrings::after(&self.tree));
        let stop = self.run(json);
        self.suspects = suspects;
        self.embedding -= 1;
        // A limit ends the whole reply. Broken JSON only means that this was an ordinary string.
        if !matches!(stop, Stop::Closed | Stop::NeedsText | Stop::Syntax) {
            return Err(stop);
        }

        let is_whole =
            stop == Stop::Closed && scan::whitespace(json.as_bytes(), self.at) == json.len();
        self.parents.truncate(depth + 1);
        self.tree.slots.truncate(open_slots);
        self.pop();
        self.expect_next(plan, slot);
        // A broken text may have stopped in the middle of anything.
        self.blanks = Blanks::NONE;
        self.is_probing = false;
        self.wrapper_key = None;
        // The caller reports one mismatch for the string, in place of the faults inside it.
        if !is_whole {
            self.faults = faults;
            self.violations.truncate(described);
        }
        Ok(is_whole)
    }
}

/// In much of the world, "1.250" is one thousand two hundred and fifty.
fn may_be_thousands(number: &str) -> bool {
    let unsigned = number.strip_prefix('-').unwrap_or(number);
    matches!(unsigned.split_once('.'), Some((whole, rest)) if whole != "0" && whole.len() <= 3 && rest.len() == 3)
}
