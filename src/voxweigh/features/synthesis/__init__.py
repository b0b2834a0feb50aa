"""The traces that speech generators leave."""
