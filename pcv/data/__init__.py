"""Files to datasets: readers, splits and scaling."""
