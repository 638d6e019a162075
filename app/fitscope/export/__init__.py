"""Taking the work away: text, predictions, figures, reports, workbooks and scripts."""
