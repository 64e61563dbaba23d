//! Turns text into vectors: one for the whole, and one for each word as it is used there.

use crate::files::TOKENIZER;
use crate::network::Network;
use crate::vector::Vector;
use crate::words;
use anyhow::{Result, anyhow};
use ndarray::{Array1, Array2, Axis};
use std::collections::BTreeMap;
use std::path::Path;
use tokenizers::{Encoding, Tokenizer, TruncationParams};

const MOST_TOKENS: usize = 256;
/// How many pieces go through the network at once. More would take memory, and save little.
const TOGETHER: usize = 3;
const MOST_WORDS: usize = 600;
const EMPTY_QUESTION: &str = "Which one should we use?";

pub struct Model {
    tokenizer: Tokenizer,
    network: Network,
    term_of: TermOf,
    empty_question: Vec<u8>,
}

/// The term under which a written word is kept, or `None` for a word that does not count.
type TermOf = fn(&str) -> Option<String>;

/// A document's vectors as they are stored: those of its pieces in order, and those of its words.
#[derive(Debug, Default)]
pub struct Vectors {
    pub pieces: Vec<u8>,
    pub words: Vec<u8>,
}

pub struct Embedding {
    pub whole: Vector,
    /// Its cosine with a question that says nothing. A vague question is near to every other, whatever they are about.
    pub vagueness: f32,
    /// By their terms.
    pub words: BTreeMap<String, Vector>,
}

/// The sum of each term's vectors.
type Sums = BTreeMap<String, Array1<f32>>;

impl Model {
    pub fn load(folder: &Path, term_of: TermOf) -> Result<Self> {
        let mut tokenizer = Tokenizer::from_bytes(TOKENIZER.open(folder)?.1).map_err(|error| anyhow!(error))?;
        let truncation = TruncationParams { max_length: MOST_TOKENS, ..TruncationParams::default() };
        tokenizer.with_truncation(Some(truncation)).map_err(|error| anyhow!(error))?;
        let network = Network::load(folder)?;
        let model = Self { tokenizer, network, term_of, empty_question: Vec::new() };
        Ok(Self { empty_question: model.document(&[EMPTY_QUESTION.into()])?.pieces, ..model })
    }

    /// Returns `None` for a text that the model cannot read.
    pub fn question(&self, text: &str) -> Result<Option<Embedding>> {
        let mut words = Sums::new();
        let Some(whole) = self.read(&[text], &mut words)?.pop().filter(|_| !words.is_empty()) else { return Ok(None) };
        let words = words.into_iter().map(|(term, sum)| (term, Vector::towards(sum.view()))).collect();
        Ok(Some(Embedding { vagueness: whole.first_of(&self.empty_question), whole, words }))
    }

    pub fn document(&self, pieces: &[String]) -> Result<Vectors> {
        let mut vectors = Vectors::default();
        let mut words = Sums::new();
        for pieces in pieces.chunks(TOGETHER) {
            vectors.pieces.extend(self.read(pieces, &mut words)?.iter().flat_map(Vector::to_bytes));
        }
        vectors.words = words::to_bytes(words.values().map(|sum| Vector::towards(sum.view())), &vectors.pieces);
        Ok(vectors)
    }

    /// Returns the vector of each text that the model can read, and adds those of their words to `words`.
    fn read(&self, texts: &[impl AsRef<str>], words: &mut Sums) -> Result<Vec<Vector>> {
        let texts = Vec::from_iter(texts.iter().map(AsRef::as_ref).filter(|text| is_mostly_latin(text)));
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let encodings: Result<Vec<_>, _> = texts.iter().map(|text| self.tokenizer.encode(*text, true)).collect();
        let encodings = encodings.map_err(|error| anyhow!(error))?;
        let states = self.network.forward(&Vec::from_iter(encodings.iter().map(Encoding::get_ids)))?;
        for ((text, encoding), states) in texts.iter().zip(&encodings).zip(&states) {
            self.add_words(text, encoding, states, words);
        }
        // The model was trained to put the meaning of the whole in the token that opens every text.
        Ok(states.iter().map(|states| Vector::towards(states.row(0))).collect())
    }

    fn add_words(&self, text: &str, encoding: &Encoding, states: &Array2<f32>, words: &mut Sums) {
        let offsets = encoding.get_offsets();
        let mut first = 0;
        for tokens in encoding.get_word_ids().chunk_by(|a, b| a == b) {
            let written = text.get(offsets[first].0..offsets[first + tokens.len() - 1].1).unwrap_or_default();
            if let Some(term) = (self.term_of)(written) {
                let mut word = states.slice_axis(Axis(0), (first..first + tokens.len()).into()).sum_axis(Axis(0));
                word /= word.dot(&word).sqrt();
                if let Some(sum) = words.get_mut(&term) {
                    *sum += &word;
                } else if words.len() < MOST_WORDS {
                    words.insert(term, word);
                }
            }
            first += tokens.len();
        }
    }
}

/// The model knows English. To it, any two texts in another script look alike.
fn is_mostly_latin(text: &str) -> bool {
    let bytes =
        |is_ascii| text.matches(|c: char| c.is_alphabetic() && c.is_ascii() == is_ascii).map(str::len).sum::<usize>();
    bytes(true) > bytes(false)
}
