"""Problems, samples and scores, in the formats that their publishers use."""
