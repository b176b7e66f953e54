//! The column of each cell, which depends on how far the cells before and above it reach.

/// Beyond these, a cell is only told from the one before it.
const MAX_COLUMNS: usize = 100;

#[derive(Default)]
pub(crate) struct Table {
    row: usize,
    /// For each column, the first row that no earlier cell reaches into.
    free_from: Vec<usize>,
    /// The column after the last cell.
    next: usize,
    /// The column of the open cell, until it has text.
    waiting: Option<usize>,
    /// The column of the row's last cell that has text.
    written: Option<usize>,
}

impl Table {
    /// No cell reaches out of its `thead`, `tbody` or `tfoot`.
    pub fn end_group(&mut self) {
        *self = Self::default();
    }

    pub fn end_row(&mut self) {
        if self.next > 0 {
            (self.row, self.next, self.waiting, self.written) = (self.row + 1, 0, None, None);
        }
    }

    /// With 0 `rows`, it reaches to the end of its group.
    pub fn open_cell(&mut self, columns: usize, rows: usize) {
        let taken = self.free_from.iter().skip(self.next).take_while(|from| **from > self.row);
        let column = self.next + taken.count();
        (self.waiting, self.next) = (Some(column), column + columns.clamp(1, MAX_COLUMNS));
        if rows != 1 && self.next <= MAX_COLUMNS {
            let end = if rows == 0 { usize::MAX } else { self.row.saturating_add(rows) };
            self.free_from.resize(self.free_from.len().max(self.next), 0);
            self.free_from[column..self.next].fill(end);
        }
    }

    /// For a cell's first word: how many borders lie before it, and whether its row has text already.
    pub fn begin_text(&mut self) -> Option<(usize, bool)> {
        let column = self.waiting.take()?;
        let before = self.written.replace(column);
        Some(((column - before.unwrap_or(0)).min(MAX_COLUMNS), before.is_some()))
    }
}
