-- What the frontier shows to the store (features/store/urls.py): the URLs of the latest run, with
-- '' for what a URL does not have. Nobody named a probe or a guessed sitemap (listing 2), so only
-- such a sitemap that is there counts. A redirect that leaves the scope is skipped, and a reply that
-- the user has accepted since the crawl is a page.
CREATE VIEW latest_urls AS
SELECT
    key,
    url,
    CASE WHEN listing > 0 THEN 1 ELSE 0 END AS is_sitemap,
    CASE WHEN depth = 0 THEN 1 ELSE 0 END AS is_start,
    CASE WHEN is_accepted THEN 'page' ELSE coalesce(outcome, '') END AS outcome,
    CASE WHEN is_accepted THEN '' ELSE code END AS code,
    CASE WHEN is_accepted THEN '' ELSE coalesce(cause, '') END AS cause,
    CASE WHEN outcome = 'redirect' OR (outcome = 'skipped' AND code = 'bad_redirect')
        THEN coalesce((SELECT target FROM redirects WHERE redirects.key = frontier.key), '')
        ELSE '' END AS target,
    coalesce((SELECT url FROM frontier other
        WHERE other.key = frontier.source AND other.code = 'noindex'), '') AS found_on
FROM (
    SELECT key, url, listing, depth, outcome, code, cause, source,
        outcome IN ('failed', 'skipped') AND EXISTS (
            SELECT 1 FROM pages WHERE pages.key = frontier.key
            AND seen_run > (SELECT max(id) FROM runs WHERE spider <> 'accept')
        ) AS is_accepted
    FROM frontier
) frontier
WHERE (listing <> 2 OR outcome = 'listing') AND url NOT LIKE '%sitevec-no-such-page';

-- The same for earlier runs. A URL ended in this way in each run from `since_run` to before
-- `until_run`, so one that always ends alike has one row.
CREATE TABLE earlier_urls (
    key BIGINT NOT NULL,
    since_run BIGINT NOT NULL,
    until_run BIGINT,
    url TEXT NOT NULL,
    is_sitemap INTEGER NOT NULL,  -- 1: it was met as a sitemap, and its key is inverted
    is_start INTEGER NOT NULL,  -- 1: a seed, or where one redirects
    outcome TEXT NOT NULL,  -- '' if it was not fetched
    code TEXT NOT NULL,
    cause TEXT NOT NULL,
    target TEXT NOT NULL,  -- where it redirected
    found_on TEXT NOT NULL,  -- the noindex page that first linked to it
    PRIMARY KEY (key, since_run)
);
CREATE INDEX earlier_failures ON earlier_urls (since_run) WHERE outcome = 'failed';
