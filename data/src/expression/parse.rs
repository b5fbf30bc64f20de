//! Reads the text of an expression into a tree.

use anyhow::{Result, anyhow, bail, ensure};

use super::function::Function;

const MOST_TOKENS: usize = 2000;
const MOST_DEPTH: usize = 100;
const WORDS: [&str; 4] = ["and", "or", "not", "in"];

#[derive(Debug, Clone, PartialEq)]
pub enum Tree {
    /// With its unit.
    Number(f64, Option<String>),
    Text(String),
    /// A position among the expression's names.
    Name(usize),
    Not(Box<Tree>),
    Binary(Operator, Box<[Tree; 2]>),
    In(Box<Tree>, Vec<Tree>),
    Call(Function, Vec<Tree>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

/// Each operator's sign and how tightly it binds. Longer signs come before their prefixes.
const OPERATORS: [(&str, Operator, u8); 15] = [
    ("or", Operator::Or, 1),
    ("and", Operator::And, 2),
    ("==", Operator::Equal, COMPARISON),
    ("!=", Operator::Unequal, COMPARISON),
    ("<=", Operator::AtMost, COMPARISON),
    (">=", Operator::AtLeast, COMPARISON),
    ("=", Operator::Equal, COMPARISON),
    ("<", Operator::Below, COMPARISON),
    (">", Operator::Above, COMPARISON),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("**", Operator::Power, POWER),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("^", Operator::Power, POWER),
];
const COMPARISON: u8 = 4;
const POWER: u8 = 7;

/// The tree, and the names that it uses.
pub fn parse(text: &str) -> Result<(Tree, Vec<String>)> {
    let mut parser = Parser { rest: text.trim(), names: Vec::new(), tokens: 0 };
    let tree = parser.expression(0, 0)?;
    if !parser.rest.is_empty() {
        return Err(parser.unexpected("an operator"));
    }
    Ok((tree, parser.names))
}

struct Parser<'a> {
    rest: &'a str,
    names: Vec<String>,
    tokens: usize,
}

impl<'a> Parser<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        (self.rest, self.tokens) = (rest.trim_start(), self.tokens + 1);
        token
    }

    fn word(&self) -> &'a str {
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    fn is_at(&self, token: &str) -> bool {
        if WORDS.contains(&token) { self.word() == token } else { self.rest.starts_with(token) }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.is_at(token) && !self.take(token.len()).is_empty()
    }

    fn unexpected(&self, wanted: &str) -> anyhow::Error {
        let found: String = self.rest.chars().take(20).collect();
        match found.chars().next() {
            None => anyhow!("it ends where {wanted} is needed; complete it"),
            Some('&' | '|' | '!') => {
                anyhow!("`{found}` cannot be read; write `and`, `or` and `not` as words")
            }
            _ => anyhow!(
                "{wanted} is needed at `{found}`; put text in quotes, and a name with spaces or signs in backticks"
            ),
        }
    }

    /// Reads operators that bind at least as tightly as `least`.
    fn expression(&mut self, least: u8, depth: usize) -> Result<Tree> {
        let mut left = self.operand(depth)?;
        let (mut compared, mut depth) = (false, depth);
        loop {
            depth += 1;
            let listed = (self.is_at("in") || self.is_at("not")) && least <= COMPARISON;
            let next = OPERATORS
                .into_iter()
                .find(|(sign, ..)| self.is_at(sign))
                .filter(|it| it.2 >= least);
            let compares = listed || next.is_some_and(|it| it.2 == COMPARISON);
            ensure!(
                !(compared && compares),
                "comparisons cannot be chained; write `a < b and b < c`"
            );
            compared = compares;
            if listed {
                let negated = self.eat("not");
                if !(self.eat("in") && self.eat("[")) {
                    return Err(self.unexpected("a list as in `in [1, 2]`"));
                }
                let within = Tree::In(Box::new(left), self.list("]", depth)?);
                left = if negated { Tree::Not(Box::new(within)) } else { within };
                continue;
            }
            let Some((sign, operator, binding)) = next else { return Ok(left) };
            self.take(sign.len());
            let right = self.expression(binding + u8::from(binding != POWER), depth)?;
            left = Tree::Binary(operator, Box::new([left, right]));
        }
    }

    fn list(&mut self, close: &str, depth: usize) -> Result<Vec<Tree>> {
        let mut items = vec![self.expression(0, depth + 1)?];
        while self.eat(",") {
            items.push(self.expression(0, depth + 1)?);
        }
        if self.eat(close) { Ok(items) } else { Err(self.unexpected(&format!("`{close}`"))) }
    }

    fn operand(&mut self, depth: usize) -> Result<Tree> {
        ensure!(
            depth < MOST_DEPTH && self.tokens < MOST_TOKENS,
            "it is too long or too deeply nested; derive it in several steps"
        );
        if self.eat("not") {
            return Ok(Tree::Not(Box::new(self.expression(COMPARISON, depth + 1)?)));
        }
        if self.eat("-") {
            let operands = [Tree::Number(0.0, None), self.expression(POWER, depth + 1)?];
            return Ok(Tree::Binary(Operator::Subtract, Box::new(operands)));
        }
        if self.eat("(") {
            let inner = self.expression(0, depth + 1)?;
            return if self.eat(")") { Ok(inner) } else { Err(self.unexpected("`)`")) };
        }
        match self.rest.chars().next() {
            Some(quote @ ('"' | '\'' | '`')) => {
                let Some(length) = self.rest[1..].find(quote) else {
                    bail!("a {quote} is not closed; add one")
                };
                let inside = &self.take(length + 2)[1..=length];
                Ok(if quote == '`' { self.name(inside) } else { Tree::Text(inside.to_owned()) })
            }
            Some('0'..='9' | '.') => self.number(),
            _ if self.word().is_empty() || WORDS.contains(&self.word()) => {
                Err(self.unexpected("a value"))
            }
            _ => {
                let word = self.take(self.word().len());
                if !self.eat("(") {
                    return Ok(self.name(word));
                }
                let arguments = self.list(")", depth)?;
                Ok(Tree::Call(Function::named(word, arguments.len())?, arguments))
            }
        }
    }

    /// A number, and a unit such as `nM` or `mg/ml` if one follows.
    fn number(&mut self) -> Result<Tree> {
        let parsed =
            fast_float2::parse_partial::<f64, _>(self.rest).ok().filter(|it| it.0.is_finite());
        let (number, length) = parsed.ok_or_else(|| self.unexpected("a number"))?;
        self.take(length);
        let end = self.rest.find(|c: char| !c.is_alphabetic() && !"%°/".contains(c));
        let unit = self.rest[..end.unwrap_or(self.rest.len())].trim_end_matches('/');
        if unit.is_empty() || unit.starts_with('/') || WORDS.contains(&unit) {
            return Ok(Tree::Number(number, None));
        }
        Ok(Tree::Number(number, Some(self.take(unit.len()).to_owned())))
    }

    fn name(&mut self, name: &str) -> Tree {
        let known = self.names.iter().position(|known| known == name);
        Tree::Name(known.unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        }))
    }
}
