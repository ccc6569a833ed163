//! Learns how long a piece the model can take.

/// A piece of at most this many bytes is not halved.
pub(super) const LONGEST_UNHALVED: usize = 128;

/// How many pieces must be read at a reduced size before a larger one is tried.
const FIRST_READS_TO_GROW: u32 = 16;

/// The size of the pieces that are cut next.
pub(super) struct Size {
    pub bytes: usize,
    /// The size that the user set, which is never exceeded.
    most: usize,
    /// Pieces that have been read since the size last changed.
    streak: u32,
    /// How many pieces must be read before a larger size is tried.
    reads_to_grow: u32,
    /// The last change of the size was upwards, so a failure now shows that it grew too far.
    has_grown: bool,
}

impl Size {
    pub fn new(most: usize) -> Self {
        Self {
            bytes: most,
            most,
            streak: 0,
            reads_to_grow: FIRST_READS_TO_GROW,
            has_grown: false,
        }
    }

    /// Notes that a piece of `length` bytes was too long, and gives the size for its parts.
    pub fn shrink(&mut self, length: usize) -> usize {
        // A little over half, so that a cut at a boundary near the middle leaves two parts and not three.
        let half = length / 8 * 5;
        // A piece that was cut before the size last fell may fail late, and must not raise it
        // again.
        if half < self.bytes {
            // Each larger size that fails is tried more rarely, so that few requests are wasted on it.
            if std::mem::take(&mut self.has_grown) {
                self.reads_to_grow = self.reads_to_grow.saturating_mul(4);
            }
            self.bytes = half;
            self.streak = 0;
        }
        half
    }

    /// Notes that a piece was read. The size grows back, or one dense table would slow all the rest of a book.
    pub fn note_read(&mut self) {
        self.streak = self.streak.saturating_add(1);
        if self.streak >= self.reads_to_grow && self.bytes < self.most {
            self.bytes = self.bytes.saturating_mul(2).min(self.most);
            self.streak = 0;
            self.has_grown = true;
        }
    }
}
