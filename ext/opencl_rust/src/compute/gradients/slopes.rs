//! Works out the slopes that the rows of `model/methods.rs` give as formulas, such as `g / (2 * y)` for `sqrt`.
//!
//! `g` is the gradient of the result `y`, and `a` and `b` are the operands. A formula has numbers, `+ - * /`, brackets,
//! `where`, and the operations of those tables by name.

use crate::cl::base::Number;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{Argument, Variable};
use crate::compute::model::methods::{self, ADD, DIVIDE, MULTIPLY, POWER, SUBTRACT};
use crate::compute::model::{Method, dtype};
use crate::compute::ops::elementwise::{Side, makers};
use crate::compute::programs::launcher::lost;
use std::ptr;

/// The operators, from those that bind least.
static LEVELS: [[(char, &Method); 2]; 2] =
    [[('+', &ADD), ('-', &SUBTRACT)], [('*', &MULTIPLY), ('/', &DIVIDE)]];

pub struct Slope<'a> {
    /// What is left to read.
    pub formula: &'static str,
    pub upstream: &'a Variable,
    pub result: &'a Variable,
    pub operands: &'a [Argument],
}

impl Slope<'_> {
    /// `None` if it is 0.
    pub fn evaluate(mut self) -> Result<Option<Variable>> {
        Ok(self.operators(0)?.variable())
    }

    /// Reads `sign` if that comes next.
    fn takes(&mut self, sign: char) -> bool {
        let rest = self.formula.trim_start().strip_prefix(sign);
        rest.inspect(|rest| self.formula = rest).is_some()
    }

    fn operators(&mut self, level: usize) -> Result<Argument> {
        let Some(operators) = LEVELS.get(level) else { return self.factor() };
        let mut left = self.operators(level + 1)?;
        while let Some((_, method)) = operators.iter().find(|(sign, _)| self.takes(*sign)) {
            let right = self.operators(level + 1)?;
            left = self.binary(method, left, right)?;
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Argument> {
        let text = self.formula.trim_start();
        let length = text.find(|letter: char| !letter.is_alphanumeric() && letter != '.');
        let (word, rest) = text.split_at(length.unwrap_or(text.len()));
        self.formula = rest;
        match word {
            "g" => Ok(self.upstream.into()),
            "y" => Ok(self.result.into()),
            "a" | "b" => self.operands.get(usize::from(word == "b")).cloned().map_or_else(lost, Ok),
            _ if self.takes('(') => self.call(word),
            _ => match (word.parse::<i128>(), word.parse::<f64>()) {
                (Ok(whole), _) => Ok(whole.into()),
                (_, Ok(float)) => Ok(float.into()),
                _ => lost(),
            },
        }
    }

    /// Reads the arguments of a function. Plain brackets have no `name`.
    fn call(&mut self, name: &str) -> Result<Argument> {
        let mut arguments = vec![self.operators(0)?];
        while self.takes(',') {
            arguments.push(self.operators(0)?);
        }
        self.takes(')');
        match (name, &arguments[..]) {
            ("", [only]) => Ok(only.clone()),
            ("where", [condition, chosen, other]) => match condition.operand.number() {
                Some(number) => Ok(if number.to_f64() == 0.0 { other } else { chosen }.clone()),
                None => Variable::choose(
                    &self.variable(condition)?.array,
                    chosen.clone(),
                    other.clone(),
                )
                .map(Into::into),
            },
            ("equal", [left, right]) => match (left.operand.number(), right.operand.number()) {
                (Some(left), Some(right)) => Ok(i32::from(left.to_f64() == right.to_f64()).into()),
                _ => self.variable(left)?.array.equals(right.operand.clone()).map(Into::into),
            },
            (_, [only]) => self.variable(only)?.unary(named(name)?).map(Into::into),
            (_, [left, right]) => self.binary(named(name)?, left.clone(), right.clone()),
            _ => lost(),
        }
    }

    fn binary(&self, method: &'static Method, left: Argument, right: Argument) -> Result<Argument> {
        let numbers = [&left, &right].map(|each| each.operand.number().map(Number::to_f64));
        match numbers {
            // With these two, the slope of a square needs no power.
            [Some(left), Some(right)] if ptr::eq(method, &SUBTRACT) => Ok((left - right).into()),
            [_, Some(1.0)] if ptr::eq(method, &POWER) => Ok(left),
            [Some(_), None] => {
                self.variable(&right)?.binary(method, Side::Right, &left).map(Into::into)
            }
            _ => self.variable(&left)?.binary(method, Side::Left, &right).map(Into::into),
        }
    }

    /// A number becomes an array of one.
    fn variable(&self, argument: &Argument) -> Result<Variable> {
        let Some(number) = argument.operand.number() else {
            return argument.variable().map_or_else(lost, Ok);
        };
        let result = &self.result.array;
        makers::full(&result.engine, &[1], number, dtype::computed(result.dtype())).map(Into::into)
    }
}

fn named(name: &str) -> Result<&'static Method> {
    let mut all = [methods::UNARY, methods::BINARY, methods::FOR_SLOPES].into_iter().flatten();
    all.find(|method| method.operation.name == name).copied().map_or_else(lost, Ok)
}
