-- Format 2 counted any noindex page or copy against its pattern, and so skipped real pages.
DELETE FROM url_patterns WHERE is_useful = 0;
