"""A Hugging Face dataset folder of Parquet files, in the layout that ORO Bench publishes."""
