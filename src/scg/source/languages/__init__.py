"""Source in C++, Java, JavaScript and Perl."""
