"""The family `restated`: answer from quarterly reports that revise their own figures."""
