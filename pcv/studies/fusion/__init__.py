"""`pcv fuse`: one SVM per sensor, combined by Dempster's rule."""
