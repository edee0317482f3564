"""Debian's WordPress on MariaDB, with pretty permalinks and the Twenty Twenty-One theme."""

import json
import re
from html import escape
from typing import ClassVar

from benchmarks.living.articles import Article
from benchmarks.living.daemons import MariaDB, run
from benchmarks.living.site import Site

_CONFIG = """<?php
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:{socket}');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '{origin}');
define('WP_SITEURL', '{origin}');
define('WP_DEFAULT_THEME', 'twentytwentyone');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
// Another key ends every session, and the old one brings them back.
define('LOGGED_IN_KEY', file_exists('{work}/logged-out') ? 'new {key}' : 'old {key}');
$closed = file_exists('{work}/logged-out') || file_exists('{work}/private');
define('MEMBERS_ONLY', $closed);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
# WordPress has no private mode of its own. This is what the plugins for it do.
_PLUGIN = """<?php
add_action('template_redirect', function () {
    if (MEMBERS_ONLY && !is_user_logged_in()) auth_redirect();
}, 0);
add_filter('pre_wp_mail', '__return_false');
foreach (['core', 'plugins', 'themes'] as $what) remove_action('admin_init', "_maybe_update_$what");
"""
_INSTALL = """
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('County Notes', 'admin', 'admin@example.org', true, '', $input);
wp_create_user('Reader', $input, 'reader@example.org');
$wp_rewrite->set_permalink_structure('/%year%/%monthnum%/%day%/%postname%/');
delete_option('rewrite_rules');
update_option('default_pingback_flag', 0);
update_option('default_ping_status', 'closed');
update_option('ping_sites', '');
update_option('show_avatars', 0);
wp_delete_post(1, true);
// Beside the default search box and latest posts: the other widgets that most blogs show.
$widgets = get_option('widget_block');
$widgets[2]['content'] .= '<!-- wp:categories /--><!-- wp:archives /--><!-- wp:loginout /-->';
update_option('widget_block', $widgets);
"""
_SAVE = """
require ABSPATH . 'wp-admin/includes/taxonomy.php';
wp_set_current_user(1);
foreach ($input as $post) {
    $post['ID'] = get_page_by_path($post['post_name'], OBJECT, 'post')->ID ?? 0;
    $post['post_category'] = [wp_create_category($post['category'])];
    $id = ($post['ID'] ? 'wp_update_post' : 'wp_insert_post')(wp_slash($post));
    if (!$id) exit(1);
    // Comments bring the reply links that crawlers meet on real blogs.
    if (!$post['ID'] && $id % 10 == 0) wp_insert_comment([
        'comment_post_ID' => $id,
        'comment_author' => 'Mara',
        'comment_date' => $post['post_date'],
        'comment_content' => "Thank you for writing about {$post['post_title']}.",
    ]);
}
"""


def _slug(article: Article) -> str:
    return article.title.lower().replace(" ", "-")


class WordPress(Site):
    packages: ClassVar = [
        *Site.packages,
        "wordpress",
        "wordpress-theme-twentytwentyone",
        "mariadb-server",
        "php-mysql",
    ]
    forms: ClassVar = {
        "login": r"/wp-login\.php",
        "edit": r"/wp-admin/",
        "search": r"[?&]s=|/search/",
    }
    patterns: ClassVar = {
        r"^/\d{4}/\d\d/\d\d/[^/]+/": "/(article)/",
        r"^/(category|author)/[^/]+": r"/\1/*",
        r"\d+": "N",
        r"([?&](?!action=)[^=&]+)=[^&]*": r"\1",
    }

    def _php(self, code: str, data: object, first: str = "") -> None:
        start = f"""{first}
            $input = json_decode(stream_get_contents(STDIN), true);
            $_SERVER['HTTP_HOST'] = '127.0.0.1:{self.apache.port}';
            require '{self.root}/wp-load.php';"""
        run("php", "-r", start + code, text=json.dumps(data))

    def install(self) -> None:
        self.root, self.database = self.work / "wordpress", MariaDB(self.work)
        self.cleanup.callback(self.database.stop)
        self.database.start()
        # A copy, because Debian's wp-config.php reads /etc and maintenance writes beside it.
        run("cp", "-rL", "/usr/share/wordpress", self.root)
        config = _CONFIG.format(
            socket=self.database.socket, origin=self.origin, work=self.work, key=self.password
        )
        (self.root / "wp-config.php").write_text(config)
        run("mkdir", self.root / "wp-content/mu-plugins")
        run("tee", self.root / "wp-content/mu-plugins/living.php", text=_PLUGIN)
        self._php(_INSTALL, self.password, first="define('WP_INSTALLING', true);")
        rules = f"<Directory {self.root}>\nFallbackResource /index.php\n</Directory>"
        self.apache.start(self.root, rules)

    def save(self, articles: list[Article], *, bulk: bool = False) -> None:
        urls = {article.title: self.url(article) for article in self.articles}

        def html(text: str) -> str:
            text = escape(text, quote=False)
            return re.sub(r"\[\[(.*?)]]", lambda to: f'<a href="{urls[to[1]]}">{to[1]}</a>', text)

        posts = [
            {
                "post_title": article.title,
                "post_name": _slug(article),
                "post_date": f"{article.published} 12:00:00",
                "post_content": "\n".join(f"<p>{html(text)}</p>" for text in article.paragraphs),
                "post_status": "publish",
                "category": article.category,
            }
            for article in articles
        ]
        self._php(_SAVE, posts, first="define('WP_IMPORTING', true);" if bulk else "")

    def log_in(self) -> None:
        form = {"log": "Reader", "pwd": self.password, "redirect_to": f"{self.origin}/"}
        assert b"logged-in" in self.browse("/wp-login.php", form)

    def url(self, article: Article) -> str:
        return f"{self.origin}/{article.published:%Y/%m/%d}/{_slug(article)}/"

    def switch(self, day: str, on: bool) -> None:
        super().switch(day, on)
        if day == "maintenance" and on:
            # Its updater writes a fixed time, which would end the mode after ten minutes.
            run("tee", self.root / ".maintenance", text="<?php $upgrading = time();")
        elif day == "maintenance":
            (self.root / ".maintenance").unlink(missing_ok=True)
        elif day == "database-down" and on:
            self.database.stop()
        elif day == "database-down":
            self.database.start()
