"""The Lane world of Béres (2021), section 4.3: lane following without images."""
