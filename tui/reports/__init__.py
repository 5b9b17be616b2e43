"""Reports as blocks of text and plots. The reviewer and the command line draw the same ones."""
