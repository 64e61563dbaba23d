//! The subset of SQL that both engines share: statements with `$1` parameters, over integers, text, bytes and null.

pub(crate) mod postgres;
pub(crate) mod prelude;
pub(crate) mod remembering;
pub(crate) mod sqlite;
pub(crate) mod wanted;

use crate::{Error, Result};
use forkdesk_rules::Timestamp;
use forkdesk_rules::id::{ForkId, InstructionId, KeyId, ProposalId, RulingId, StandingId, TicketId};
use forkdesk_rules::identity::{ReadScope, Sight};
use serde::de::DeserializeOwned;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
    /// A temporary SQLite store for an audit. It is never searched.
    Scratch,
}

pub trait Db {
    fn engine(&self) -> Engine;
    /// Returns how many rows changed.
    fn execute(&self, sql: &str, params: &[Value]) -> Result<usize>;
    fn each(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;
    /// Runs several statements, which take no parameters.
    fn script(&self, sql: &str) -> Result<()>;

    /// Visits rows without holding them all in memory. It must run in a transaction.
    fn scan(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        self.each(sql, params, visit)
    }

    /// This may return before the engine answers, so a later statement of the transaction may report its failure.
    fn run(&self, sql: &str, params: &[Value]) -> Result<()> {
        self.execute(sql, params).map(drop)
    }
}

/// What the owner of a connection can do, beyond queries.
pub trait Connection: Db + Send {
    /// Begins one snapshot.
    fn begin_read(&self) -> Result<()>;
    /// Begins a transaction, and keeps every other writer waiting until it ends.
    fn begin_write(&self) -> Result<()>;
    /// Waits for every statement that was [`Db::run`], and returns the first failure.
    fn settle(&self) -> Result<()>;
    /// Returns false if a failure ended the whole transaction.
    fn in_transaction(&self) -> bool;
    /// Whether the connection is gone. Asking also sends whatever was [`Db::run`], without waiting for it.
    fn is_lost(&self) -> bool;
    /// Rewrites the store's files without what was deleted. It cannot run in a transaction.
    fn scrub(&self) -> Result<()>;
}

impl dyn Db + '_ {
    pub(crate) fn all<T>(&self, sql: &str, params: &[Value], mut read: impl FnMut(Row) -> Result<T>) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.each(sql, params, &mut |row| read(row).map(|item| found.push(item)))?;
        Ok(found)
    }

    pub(crate) fn one<T>(&self, sql: &str, params: &[Value], read: impl FnMut(Row) -> Result<T>) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.into_iter().next())
    }

    /// The first column of each row.
    pub(crate) fn column<T: FromValue>(&self, sql: &str, params: &[Value]) -> Result<Vec<T>> {
        self.all(sql, params, |mut row| row.take())
    }

    /// The first column of the first row.
    pub(crate) fn value<T: FromValue>(&self, sql: &str, params: &[Value]) -> Result<Option<T>> {
        self.one(sql, params, |mut row| row.take())
    }

    /// The first column of the first row, which holds JSON.
    pub(crate) fn json<T: DeserializeOwned>(&self, sql: &str, params: &[Value]) -> Result<Option<T>> {
        self.one(sql, params, |mut row| row.take_json())
    }

    /// The first two columns of each row.
    pub(crate) fn pairs<A: FromValue, B: FromValue>(&self, sql: &str, params: &[Value]) -> Result<Vec<(A, B)>> {
        self.all(sql, params, |mut row| Ok((row.take()?, row.take()?)))
    }

    pub(crate) fn count(&self, sql: &str, params: &[Value]) -> Result<i64> {
        Ok(self.value(sql, params)?.unwrap_or(0))
    }

    pub(crate) fn copy_rows(&self, table: &str, to: &dyn Db) -> Result<()> {
        let names = match self.engine() {
            Engine::Postgres => {
                "SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0"
            }
            _ => "SELECT name FROM pragma_table_info($1)",
        };
        let columns: Vec<String> = self.column(names, &[Value::Text(table.into())])?;
        let numbers = Vec::from_iter((1..=columns.len()).map(|number| format!("${number}"))).join(", ");
        let columns = columns.join(", ");
        let insert = format!("INSERT INTO {table} ({columns}) VALUES ({numbers})");
        self.scan(&format!("SELECT {columns} FROM {table}"), &[], &mut |row| to.run(&insert, row.0.as_slice()))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

/// A row's columns, taken from left to right.
#[derive(Debug)]
pub struct Row(pub std::vec::IntoIter<Value>);

impl Row {
    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        let found = self.0.next().and_then(T::from_value);
        found.ok_or_else(|| Error::Damaged(format!("a column does not hold a {}", std::any::type_name::<T>())))
    }

    /// A column that holds a value as the API spells it, such as a kind.
    pub fn take_named<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_value(self.take::<Option<String>>()?.into())
            .map_err(|error| Error::Damaged(format!("a column holds an unknown name: {error}")))
    }

    /// A column that holds JSON.
    pub fn take_json<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_str(&self.take::<String>()?)
            .map_err(|error| Error::Damaged(format!("a column holds unreadable JSON: {error}")))
    }
}

macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::engine::ToValue::to_value(&$value)),*] };
}

pub(crate) use params;

pub trait ToValue {
    fn to_value(&self) -> Value;
}

pub trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value {
        (**self).to_value()
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if value == Value::Null { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl ToValue for str {
    fn to_value(&self) -> Value {
        Value::Text(self.into())
    }
}

/// Ties a type to the variant that stores it.
macro_rules! stored_as {
    ($type:ty, $variant:ident, $to:expr, $from:expr) => {
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                let to: fn(&Self) -> _ = $to;
                Value::$variant(to(self))
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value) -> Option<Self> {
                if let Value::$variant(stored) = value { Some($from(stored)) } else { None }
            }
        }
    };
}

stored_as!(i64, Integer, |number| *number, std::convert::identity);
stored_as!(bool, Integer, |flag| i64::from(*flag), |number| number != 0);
stored_as!(Timestamp, Integer, |time| time.millis, |millis| Timestamp { millis });
stored_as!(String, Text, String::clone, std::convert::identity);
stored_as!(ForkId, Text, |id| id.0.clone(), ForkId);
stored_as!(KeyId, Text, |id| id.0.clone(), KeyId);
stored_as!(StandingId, Text, |id| id.0.clone(), StandingId);
stored_as!(RulingId, Text, |id| id.0.clone(), RulingId);
stored_as!(TicketId, Text, |id| id.0.clone(), TicketId);
stored_as!(ProposalId, Text, |id| id.0.clone(), ProposalId);
stored_as!(InstructionId, Text, |id| id.0.clone(), InstructionId);
stored_as!(Vec<u8>, Bytes, Vec::clone, std::convert::identity);

/// Builds a `WHERE` clause from the filters that are set, so that the engine can choose an index for just those.
#[derive(Default)]
pub(crate) struct Conditions {
    clauses: Vec<String>,
    pub params: Vec<Value>,
}

impl Conditions {
    /// `clause` has a `$` where the value goes. Without a value it is left out.
    pub fn and(&mut self, clause: &'static str, value: Option<impl ToValue>) -> &mut Self {
        if let Some(value) = value {
            let clause = self.bind(clause, value);
            self.clauses.push(clause);
        }
        self
    }

    /// Adds a parameter, and returns `sql` with that parameter's number after each `$`.
    pub fn bind(&mut self, sql: &str, value: impl ToValue) -> String {
        self.params.push(value.to_value());
        sql.replace('$', &format!("${}", self.params.len()))
    }

    pub fn and_among(
        &mut self,
        column: &'static str,
        values: Option<impl IntoIterator<Item = impl ToValue>>,
    ) -> &mut Self {
        if let Some(values) = values {
            let first = self.params.len() + 1;
            self.params.extend(values.into_iter().map(|value| value.to_value()));
            let numbers: String = (first..=self.params.len()).map(|number| format!(", ${number}")).collect();
            self.clauses.push(format!("{column} IN (NULL{numbers})"));
        }
        self
    }

    /// Adds the SQL form of [`ReadScope::covers`]. `is_own` has a `$` where the reader's name goes.
    pub fn and_readable(&mut self, scope: &ReadScope, is_own: &'static str, is_shared: &'static str) -> &mut Self {
        self.and_among("campaign", scope.campaigns.as_ref());
        let clause = match &scope.sight {
            Sight::Everything => return self,
            Sight::OwnAndShared(name) => self.bind(&format!("({is_shared} OR ({is_own}))"), name),
            Sight::Own(name) => self.bind(is_own, name),
        };
        self.clauses.push(clause);
        self
    }

    pub fn and_if(&mut self, is_wanted: bool, clause: &'static str) -> &mut Self {
        if is_wanted {
            self.clauses.push(clause.into());
        }
        self
    }
}

impl std::fmt::Display for Conditions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.clauses.is_empty() { f.write_str("1 = 1") } else { f.write_str(&self.clauses.join(" AND ")) }
    }
}

/// Creates tables and indexes. The SQL is adapted for PostgreSQL, so that text sorts by its bytes in both engines.
pub fn define(db: &dyn Db, sql: &str) -> Result<()> {
    if db.engine() != Engine::Postgres {
        return db.script(sql);
    }
    db.script(&sql.replace(" INTEGER", " BIGINT").replace(" BLOB", " BYTEA").replace(" TEXT", " TEXT COLLATE \"C\""))
}

/// PostgreSQL's statistics quote a column's values, where no redaction would reach them.
pub fn keep_unsampled(db: &dyn Db, table: &str, column: &str) -> Result<()> {
    if db.engine() == Engine::Postgres {
        db.script(&format!("ALTER TABLE {table} ALTER {column} SET STATISTICS 0"))?;
    }
    Ok(())
}
