"""Using a trained model: embedding, indexing, searching and exporting."""
