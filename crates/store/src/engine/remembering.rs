//! Spares a writer the round trips of repeated queries. It holds the write lock, so only it can change their answers.

use super::{Db, Engine, Row, Value};
use crate::Result;
use std::cell::RefCell;

const MOST_ANSWERS: usize = 64;
const LARGEST_ANSWER_BYTES: usize = 16 << 10;

/// It lasts for one transaction. No table has a trigger or a foreign key, so a write changes only the one that it names.
pub(crate) struct Remembering<'a> {
    db: &'a dyn Db,
    answers: RefCell<Vec<Answer>>,
}

struct Answer {
    sql: String,
    params: Vec<Value>,
    rows: Vec<Vec<Value>>,
}

impl<'a> Remembering<'a> {
    pub fn new(db: &'a dyn Db) -> Self {
        Self { db, answers: RefCell::default() }
    }

    /// Forgets every answer that a statement might change.
    fn expect(&self, sql: &str) {
        let mut words = sql.split_whitespace();
        let table = match [words.next(), words.next(), words.next()] {
            [Some("SAVEPOINT" | "RELEASE"), ..] => return,
            [Some("INSERT"), Some("INTO"), Some(table)]
            | [Some("DELETE"), Some("FROM"), Some(table)]
            | [Some("UPDATE"), Some(table), Some("SET")] => table.split('(').next().unwrap_or_default(),
            _ => "",
        };
        self.answers.borrow_mut().retain(|answer| !answer.sql.contains(table));
    }

    fn recall(&self, sql: &str, params: &[Value]) -> Option<Vec<Vec<Value>>> {
        let mut answers = self.answers.borrow_mut();
        let place = answers.iter().position(|answer| answer.sql == sql && answer.params == params)?;
        // The one that has gone unused for longest is the first to be forgotten.
        answers[place..].rotate_left(1);
        answers.last().map(|answer| answer.rows.clone())
    }

    fn remember(&self, sql: &str, params: &[Value], rows: &[Vec<Value>]) {
        let bytes = |value: &Value| match value {
            Value::Text(text) => text.len(),
            Value::Bytes(bytes) => bytes.len(),
            Value::Null | Value::Integer(_) => 8,
        };
        if rows.iter().flatten().chain(params).map(bytes).sum::<usize>() > LARGEST_ANSWER_BYTES {
            return;
        }
        let mut answers = self.answers.borrow_mut();
        if answers.len() == MOST_ANSWERS {
            answers.remove(0);
        }
        answers.push(Answer { sql: sql.into(), params: params.into(), rows: rows.into() });
    }
}

impl Db for Remembering<'_> {
    fn engine(&self) -> Engine {
        self.db.engine()
    }

    fn each(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        if !sql.starts_with("SELECT ") {
            self.expect(sql);
            return self.db.each(sql, params, visit);
        }
        let ask = || -> Result<_> {
            let rows = self.db.all(sql, params, |row| Ok(Vec::from_iter(row.0)))?;
            self.remember(sql, params, &rows);
            Ok(rows)
        };
        self.recall(sql, params).map_or_else(ask, Ok)?.into_iter().try_for_each(|row| visit(Row(row.into_iter())))
    }

    fn execute(&self, sql: &str, params: &[Value]) -> Result<usize> {
        self.expect(sql);
        self.db.execute(sql, params)
    }

    fn run(&self, sql: &str, params: &[Value]) -> Result<()> {
        self.expect(sql);
        self.db.run(sql, params)
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.answers.take();
        self.db.script(sql)
    }

    fn scan(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        self.db.scan(sql, params, visit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::params;
    use crate::engine::sqlite::Sqlite;

    #[test]
    fn an_answer_lasts_until_its_table_is_written_or_a_write_is_undone() {
        let store = Sqlite::open_scratch().unwrap();
        store.script("CREATE TABLE ones (n); CREATE TABLE others (n)").unwrap();
        let db: &dyn Db = &Remembering::new(&store);
        let sum = || db.count("SELECT coalesce(sum(n), 0) FROM ones", params![]).unwrap();
        for (statement, after) in [
            ("SAVEPOINT command", 0),
            ("INSERT INTO ones(n) VALUES (1)", 1),
            ("UPDATE ones SET n = 2", 2),
            ("WITH three AS (SELECT 3) INSERT INTO ones SELECT * FROM three", 5),
            ("DELETE FROM ones WHERE n = 2", 3),
            ("ROLLBACK TO command", 0),
        ] {
            db.run(statement, params![]).unwrap();
            assert_eq!(sum(), after, "{statement}");
        }
        store.script("INSERT INTO ones VALUES (7)").unwrap();
        db.run("INSERT INTO others VALUES (1)", params![]).unwrap();
        assert_eq!(sum(), 0, "the store was asked again");
    }

    #[test]
    fn a_write_to_one_table_changes_no_other() {
        let store = Sqlite::open_scratch().unwrap();
        crate::schema::migrate(&store).unwrap();
        let links = "SELECT count(*) FROM sqlite_schema WHERE type IN ('trigger', 'view') OR sql LIKE '%REFERENCES%'";
        assert_eq!((&store as &dyn Db).count(links, params![]).unwrap(), 0);
    }
}
