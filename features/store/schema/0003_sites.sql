-- scope=site: a member's URL places it in the tree of folders.
ALTER TABLE site_members ADD COLUMN url TEXT;
UPDATE site_members SET url = (SELECT url FROM frontier WHERE frontier.key = site_members.key);
DELETE FROM site_members WHERE url IS NULL;

-- scope=site: the folders that were found to hold the sites of many owners, by their hashes.
CREATE TABLE shared_folders (key SERIAL_KEY);
