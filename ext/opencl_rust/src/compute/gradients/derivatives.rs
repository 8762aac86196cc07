//! Evaluates the derivative formulas that the rows of `model/methods.rs` give for elementwise operations.
//!
//! In a formula, `g` is the gradient of the result `y`, and `a` and `b` are the operands. It may also have numbers,
//! `+ - * /`, parentheses, `where`, `equal`, and the operations of those tables by name. A recursive descent parser
//! evaluates the formula as it reads it, with the methods of `Variable`:
//!
//! ```text
//! sqrt has "g / (2 * y)", which runs upstream.over(2 * result)
//! ```

use crate::cl::base::Number;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{TrackedOperand, Variable};
use crate::compute::model::methods::{self, ADD, DIVIDE, MULTIPLY, POWER, SUBTRACT};
use crate::compute::model::{Method, dtype};
use crate::compute::ops::elementwise::{ReceiverSide, creation};
use crate::compute::programs::launcher::broken_plan;
use std::ptr;

/// The binary operators, from the lowest precedence to the highest.
static PRECEDENCE_LEVELS: [[(char, &Method); 2]; 2] =
    [[('+', &ADD), ('-', &SUBTRACT)], [('*', &MULTIPLY), ('/', &DIVIDE)]];

/// The parser of one formula, with the values of the formula's names.
pub struct FormulaEvaluator<'a> {
    /// The part of the formula that has not been read yet.
    pub formula: &'static str,
    pub upstream: &'a Variable,
    pub result: &'a Variable,
    pub operands: &'a [TrackedOperand],
}

impl FormulaEvaluator<'_> {
    /// Returns the gradient, or `None` if the formula comes to a plain number, which stands for a gradient of 0.
    pub fn evaluate(mut self) -> Result<Option<Variable>> {
        Ok(self.expression(0)?.variable())
    }

    /// Skips `symbol` if it comes next, and returns whether it did.
    fn consume(&mut self, symbol: char) -> bool {
        let rest = self.formula.trim_start().strip_prefix(symbol);
        rest.inspect(|rest| self.formula = rest).is_some()
    }

    /// Evaluates a chain of the operators at this precedence `level`, from left to right.
    fn expression(&mut self, level: usize) -> Result<TrackedOperand> {
        let Some(operators) = PRECEDENCE_LEVELS.get(level) else { return self.factor() };
        let mut left = self.expression(level + 1)?;
        while let Some((_, method)) = operators.iter().find(|(symbol, _)| self.consume(*symbol)) {
            let right = self.expression(level + 1)?;
            left = self.binary(method, left, right)?;
        }
        Ok(left)
    }

    /// Evaluates a name, a number, a call, or an expression in parentheses.
    fn factor(&mut self) -> Result<TrackedOperand> {
        let text = self.formula.trim_start();
        let length = text.find(|letter: char| !letter.is_alphanumeric() && letter != '.');
        let (word, rest) = text.split_at(length.unwrap_or(text.len()));
        self.formula = rest;
        match word {
            "g" => Ok(self.upstream.into()),
            "y" => Ok(self.result.into()),
            "a" | "b" => {
                self.operands.get(usize::from(word == "b")).cloned().map_or_else(broken_plan, Ok)
            }
            _ if self.consume('(') => self.call(word),
            _ => match (word.parse::<i128>(), word.parse::<f64>()) {
                (Ok(whole), _) => Ok(whole.into()),
                (_, Ok(float)) => Ok(float.into()),
                _ => broken_plan(),
            },
        }
    }

    /// Evaluates a call whose opening parenthesis has been read. Plain parentheses are a call with an empty `name`.
    fn call(&mut self, name: &str) -> Result<TrackedOperand> {
        let mut arguments = vec![self.expression(0)?];
        while self.consume(',') {
            arguments.push(self.expression(0)?);
        }
        self.consume(')');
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
            (_, [only]) => self.variable(only)?.unary(method_named(name)?).map(Into::into),
            (_, [left, right]) => self.binary(method_named(name)?, left.clone(), right.clone()),
            _ => broken_plan(),
        }
    }

    /// Applies a binary operation to operands of which either or both may be numbers.
    fn binary(
        &self,
        method: &'static Method,
        left: TrackedOperand,
        right: TrackedOperand,
    ) -> Result<TrackedOperand> {
        let numbers = [&left, &right].map(|each| each.operand.number().map(Number::to_f64));
        match numbers {
            // These two cases fold `a ** (2 - 1)` to `a`, so that the derivative of a square computes no power.
            [Some(left), Some(right)] if ptr::eq(method, &SUBTRACT) => Ok((left - right).into()),
            [_, Some(1.0)] if ptr::eq(method, &POWER) => Ok(left),
            [Some(_), None] => {
                self.variable(&right)?.binary(method, ReceiverSide::Right, &left).map(Into::into)
            }
            _ => self.variable(&left)?.binary(method, ReceiverSide::Left, &right).map(Into::into),
        }
    }

    /// The operand as a variable. A number becomes an array of one element.
    fn variable(&self, argument: &TrackedOperand) -> Result<Variable> {
        let Some(number) = argument.operand.number() else {
            return argument.variable().map_or_else(broken_plan, Ok);
        };
        let result = &self.result.array;
        creation::full(&result.engine, &[1], number, dtype::compute_type(result.dtype()))
            .map(Into::into)
    }
}

fn method_named(name: &str) -> Result<&'static Method> {
    let mut all = [methods::UNARY, methods::BINARY, methods::FOR_DERIVATIVES].into_iter().flatten();
    all.find(|method| method.operation.name == name).copied().map_or_else(broken_plan, Ok)
}
