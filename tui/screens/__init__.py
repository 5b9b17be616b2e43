"""The reviewer's screens, one file or folder each."""
