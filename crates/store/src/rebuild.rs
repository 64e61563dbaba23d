//! Makes the derived tables again from the ledger.
