"""The two-wheeled lane follower that the Duckie and Lane worlds share."""
