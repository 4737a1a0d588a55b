//! A list as a file, written a page at a time.

use futures_util::{Stream, stream};

use crate::{Error, Page, Paging, Result};

pub const CSV: &str = "text/csv; charset=utf-8";

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: String) -> String {
    match cell.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        true => format!("'{cell}"),
        false => cell,
    }
}

/// `columns` is the header, for the first page.
pub(super) fn csv<const N: usize>(
    columns: Option<[&str; N]>,
    rows: impl Iterator<Item = [String; N]>,
) -> anyhow::Result<Vec<u8>> {
    // Without the byte order mark, Excel reads the file in another encoding.
    let header = columns.map(|columns| format!("\u{feff}{}\r\n", columns.join(",")));
    let mut file = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(header.unwrap_or_default().into_bytes());
    for row in rows {
        file.write_record(row.map(as_text))?;
    }
    Ok(file.into_inner()?)
}

/// `write` is also told whether a page is the first. A refusal comes before the first byte.
pub(super) async fn in_pages<T, F, R, W>(
    read: R,
    write: W,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<T, F, R, W>>
where
    R: Fn(Paging) -> F,
    F: Future<Output = Result<Page<T>>>,
    W: Fn(Vec<T>, bool) -> anyhow::Result<Vec<u8>> + Copy,
{
    read(Paging::first(1)).await?;
    Ok(stream::try_unfold((read, Some(Paging::first(500))), move |(read, paging)| async move {
        let Some(paging) = paging else { return Ok(None) };
        let page = read(paging.clone()).await?;
        let bytes = write(page.items, paging.cursor.is_none()).map_err(Error::Fault)?;
        let next = page.next.map(|cursor| Paging { cursor: Some(cursor), ..paging });
        Ok(Some((bytes, (read, next))))
    }))
}
