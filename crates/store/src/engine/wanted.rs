//! A connection that stops answering once the caller who wanted the answer has gone.

use super::{Db, Engine, Row, Value};
use crate::{Error, Result};
use std::sync::Weak;

pub(crate) struct WhileWanted<'a> {
    pub db: &'a dyn Db,
    /// The caller holds the other end for as long as it waits.
    pub caller: Weak<()>,
}

impl WhileWanted<'_> {
    fn check(&self) -> Result<()> {
        if self.caller.strong_count() > 0 { Ok(()) } else { Err(Error::Failed("the caller has gone".into())) }
    }
}

impl Db for WhileWanted<'_> {
    fn engine(&self) -> Engine {
        self.db.engine()
    }

    fn execute(&self, sql: &str, params: &[Value]) -> Result<usize> {
        self.db.execute(sql, params)
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.db.script(sql)
    }

    fn each(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        self.check()?;
        self.db.each(sql, params, visit)
    }

    fn scan(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        self.db.scan(sql, params, &mut |row| self.check().and_then(|()| visit(row)))
    }
}
