//! What is connected to the border of a black and white image.

use anyhow::{Result, ensure};

use crate::Image;

/// Marks what the flood has reached. It is neither black nor white.
const FLOODED: u16 = 1;

impl Image {
    /// Whitens the background that cannot reach the border along rows and columns.
    pub(crate) fn fill_holes(mut self) -> Result<Self> {
        self.flood(0, 0)?;
        let full = self.full;
        self.values.iter_mut().for_each(|value| *value = if *value == FLOODED { 0 } else { full });
        Ok(self)
    }

    /// Removes the objects that touch the border. Pixels that meet at a corner are of one object.
    pub(crate) fn clear_border(mut self) -> Result<Self> {
        self.flood(self.full, 1)?;
        self.values
            .iter_mut()
            .for_each(|value| *value = if *value == FLOODED { 0 } else { *value });
        Ok(self)
    }

    /// Floods the pixels of one `colour` from the border, a run of a row at a time. A run wets
    /// those that lie within `slant` columns of it in the next rows.
    fn flood(&mut self, colour: u16, slant: usize) -> Result<()> {
        let Self { width, height, full, .. } = *self;
        ensure!(
            self.channels == 1
                && self.values.iter().fold(true, |all, &it| all & (it == 0 || it == full)),
            "`fill-holes` and `clear-border` need a black and white image: put `threshold` before them"
        );
        let mut wet = vec![(0, 0..width), (height - 1, 0..width)];
        wet.extend((0..height).flat_map(|y| [(y, 0..1), (y, width - 1..width)]));
        while let Some((y, mut span)) = wet.pop() {
            let row = &mut self.values[y * width..][..width];
            while let Some(x) =
                row[span.clone()].iter().position(|it| *it == colour).map(|it| span.start + it)
            {
                let start = row[..x].iter().rposition(|it| *it != colour).map_or(0, |it| it + 1);
                let end = row[x..].iter().position(|it| *it != colour).map_or(width, |it| x + it);
                row[start..end].fill(FLOODED);
                let next = [y.wrapping_sub(1), y + 1].into_iter().filter(|&y| y < height);
                wet.extend(next.map(|y| (y, start.saturating_sub(slant)..width.min(end + slant))));
                span.start = end.min(span.end);
            }
        }
        Ok(())
    }
}
