//! Turns text into vectors: one for the whole, and one for each word as it is used there.

use crate::bert::Bert;
use crate::files::{TOKENIZER, WEIGHTS};
use crate::vector;
use anyhow::{Result, anyhow};
use candle_core::Tensor;
use std::collections::BTreeMap;
use std::path::Path;
use tokenizers::{Tokenizer, TruncationParams};

const MOST_TOKENS: usize = 256;
const MOST_WORDS: usize = 600;

pub struct Model {
    tokenizer: Tokenizer,
    bert: Bert,
    term_of: TermOf,
}

/// The term under which a written word is kept, or `None` for a word that does not count.
type TermOf = fn(&str) -> Option<String>;

/// A document's vectors as they are stored: a row of bytes for each piece, and the rows of all its words.
#[derive(Debug, Default)]
pub struct Vectors {
    pub pieces: Vec<Vec<u8>>,
    pub words: Vec<u8>,
}

pub struct Embedding {
    /// The vector of the whole text, as one row.
    pub whole: Tensor,
    pub terms: Vec<String>,
    /// A row for each of `terms`.
    pub words: Tensor,
}

/// The sum of each term's vectors.
type Words = BTreeMap<String, Tensor>;

impl Model {
    pub fn load(folder: &Path, term_of: TermOf) -> Result<Self> {
        let mut tokenizer = Tokenizer::from_bytes(TOKENIZER.read(folder)?).map_err(|error| anyhow!(error))?;
        // The tokenizer's file would pad and cut every text to 128 tokens, so both settings are replaced.
        let truncation = TruncationParams { max_length: MOST_TOKENS, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|error| anyhow!(error))?;
        Ok(Self { tokenizer, bert: Bert::load(&WEIGHTS.read(folder)?)?, term_of })
    }

    /// Returns `None` for a text that the model cannot read.
    pub fn question(&self, text: &str) -> Result<Option<Embedding>> {
        let mut words = Words::new();
        let Some(whole) = self.read(text, &mut words)?.filter(|_| !words.is_empty()) else { return Ok(None) };
        let (terms, rows): (Vec<_>, Vec<_>) = words.into_iter().unzip();
        Ok(Some(Embedding { whole, terms, words: vector::unit(&Tensor::cat(&rows, 0)?)? }))
    }

    pub fn document(&self, pieces: &[String]) -> Result<Vectors> {
        let mut vectors = Vectors::default();
        let mut words = Words::new();
        for piece in pieces {
            if let Some(whole) = self.read(piece, &mut words)? {
                vectors.pieces.push(vector::to_bytes(&whole)?);
            }
        }
        for word in words.values() {
            vectors.words.extend(vector::to_bytes(&vector::unit(word)?)?);
        }
        Ok(vectors)
    }

    /// Returns the vector of the whole text, and adds those of its words to `words`.
    fn read(&self, text: &str, words: &mut Words) -> Result<Option<Tensor>> {
        if !is_mostly_latin(text) {
            return Ok(None);
        }
        let encoding = self.tokenizer.encode(text, true).map_err(|error| anyhow!(error))?;
        let states = self.bert.forward(encoding.get_ids())?;
        let offsets = encoding.get_offsets();
        let mut first = 0;
        for tokens in encoding.get_word_ids().chunk_by(|a, b| a == b) {
            let written = text.get(offsets[first].0..offsets[first + tokens.len() - 1].1).unwrap_or_default();
            if let Some(term) = (self.term_of)(written) {
                let word = vector::unit(&states.narrow(0, first, tokens.len())?.sum_keepdim(0)?)?;
                if let Some(sum) = words.get_mut(&term) {
                    *sum = (&*sum + word)?;
                } else if words.len() < MOST_WORDS {
                    words.insert(term, word);
                }
            }
            first += tokens.len();
        }
        Ok(Some(vector::unit(&states.sum_keepdim(0)?)?))
    }
}

/// The model knows English. To it, any two texts in another script look alike.
fn is_mostly_latin(text: &str) -> bool {
    let bytes =
        |is_ascii| text.matches(|c: char| c.is_alphabetic() && c.is_ascii() == is_ascii).map(str::len).sum::<usize>();
    bytes(true) > bytes(false)
}
