"""What the app's server does for its visitors, apart from drawing pages. It needs no Streamlit."""
