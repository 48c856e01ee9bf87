"""Charts over time. Each is described once, and then drawn on a page or with Matplotlib."""
