"""Real servers on loopback, each in a folder of its own, for as long as a test needs them."""

import grp
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from textwrap import dedent

from tests.support.certificates import make_certificate

IS_ROOT = os.geteuid() == 0


class NotInstalled(Exception):
    pass


def program(name, package):
    extra = ["/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *extra]))
    if not found:
        raise NotInstalled(f"{name} is not installed (Debian: {package})")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    """For other processes, whose clock is not ours to move."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """Database servers refuse to run as root, so under root they run as nobody."""

    user = "nobody" if IS_ROOT else None
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.folder, self.port, self.process = (
            Path(tempfile.mkdtemp(prefix="notifier-test-")),
            free_port(),
            None,
        )
        self.folder.chmod(0o755)
        if self.user:
            shutil.chown(self.folder, self.user)

    def __enter__(self):
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def prepare(self):
        pass

    def run(self, *command):
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        with (self.folder / "output").open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), user=self.user, cwd=self.folder, stdout=log, stderr=log
            )
        wait_until(lambda: self.process.poll() is not None or self.is_ready())
        assert self.process.poll() is None, (self.folder / "output").read_text()

    def is_ready(self):
        return is_listening(self.port)

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)
            self.process = None


class PostgreSQL(Server):
    stop_signal = signal.SIGINT

    def __init__(self, *, durable=False):
        self.initdb, self.durable = Path(program("initdb", "postgresql")).resolve(), durable
        super().__init__()

    def prepare(self):
        self.run(
            self.initdb,
            "-D",
            "data",
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
        )

    def command(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.initdb.with_name("postgres"), *options, *([] if self.durable else ["-F"])]

    def is_ready(self):
        import psycopg

        try:
            self.execute("select 1")
        except psycopg.OperationalError:
            return False
        return True

    def execute(self, statement, url=None):
        import psycopg

        with psycopg.connect(url or self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def new_database(self, template="/template1"):
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"create database {name} template {template.rpartition('/')[2]}")
        return self.url(name)

    def drop(self, url):
        self.execute(f"drop database {url.rpartition('/')[2]} with (force)")


class MariaDB(Server):
    def __init__(self, *, tls=False):
        self.server, self.tls = program("mariadbd", "mariadb-server"), tls
        super().__init__()
        self.certificate = make_certificate(self.folder)
        self.options = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=4M"]

    def prepare(self):
        self.run(
            program("mariadb-install-db", "mariadb-server"),
            *self.options,
            "--auth-root-authentication-method=normal",
        )

    def command(self):
        return [
            self.server,
            *self.options,
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={self.folder}/s",
            *(f"--ssl-{part}={self.certificate}" for part in ("cert", "key") if self.tls),
        ]

    def execute(self, statement, url=None):
        import pymysql

        name = url and url.rpartition("/")[2]
        with pymysql.connect(
            host="127.0.0.1", port=self.port, user="root", database=name, autocommit=True
        ) as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return list(cursor.fetchall())

    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"create database {name} character set utf8mb4")
        return f"mysql://root@127.0.0.1:{self.port}/{name}"


class Dovecot(Server):
    """One mailbox, behind TLS, for any user with the password, or with `oauth` settings a token."""

    user = None

    def __init__(self, oauth="", password="secret"):
        self.server, self.oauth, self.password = program("dovecot", "dovecot-imapd"), oauth, password
        super().__init__()

    def prepare(self):
        owner = pwd.getpwnam("nobody") if IS_ROOT else pwd.getpwuid(os.geteuid())
        group = grp.getgrgid(owner.pw_gid).gr_name
        (self.folder / "home").mkdir()
        os.chown(self.folder / "home", owner.pw_uid, owner.pw_gid)
        account = f"uid={owner.pw_uid} gid={owner.pw_gid} home={self.folder}/home"
        self.certificate = make_certificate(self.folder)
        (self.folder / "oauth.conf").write_text(self.oauth)
        passdb = (
            f"oauth2\n args = {self.folder}/oauth.conf"
            if self.oauth
            else f"static\n args = password={self.password}"
        )
        (self.folder / "dovecot.conf").write_text(f"""
            base_dir = {self.folder}/run
            state_dir = {self.folder}/state
            log_path = /dev/stderr
            protocols = imap
            listen = 127.0.0.1
            ssl_cert = <{self.certificate}
            ssl_key = <{self.certificate}
            default_login_user = {owner.pw_name}
            default_internal_user = {owner.pw_name}
            default_internal_group = {group}
            auth_failure_delay = 0
            auth_mechanisms = {"xoauth2" if self.oauth else "plain"}
            mail_location = maildir:{self.folder}/home/mail
            passdb {{\n driver = {passdb}\n }}
            userdb {{\n driver = static\n args = {account}\n }}
            service anvil {{\n chroot =\n }}
            service imap-login {{
              chroot =
              inet_listener imap {{\n port = 0\n }}
              inet_listener imaps {{\n port = {self.port}\n }}
            }}
        """)

    def command(self):
        return [self.server, "-F", "-c", self.folder / "dovecot.conf"]


class Postfix(Server):
    """Passes all mail on to one port on loopback. It looks nothing up, and only root can run it.

    `settings` are more lines for its main.cf.
    """

    user = None

    def __init__(self, next_port, settings=""):
        self.postfix, self.next_port, self.settings = program("postfix", "postfix"), next_port, settings
        if not IS_ROOT:
            raise NotInstalled("Postfix runs only as root")
        super().__init__()

    def prepare(self):
        for name in ("etc", "queue"):
            (self.folder / name).mkdir()
        (self.folder / "etc/main.cf").write_text(
            dedent(f"""
            compatibility_level = 3.6
            queue_directory = {self.folder}/queue
            data_directory = {self.folder}/data
            maillog_file = /dev/stdout
            myhostname = relay.test
            mydestination =
            alias_maps =
            inet_interfaces = 127.0.0.1
            inet_protocols = ipv4
            mynetworks = 127.0.0.1
            relayhost = [127.0.0.1]:{self.next_port}
            smtp_dns_support_level = disabled
            smtpd_peername_lookup = no
            smtpd_error_sleep_time = 0
            in_flow_delay = 0
            """)
            + self.settings
        )
        services = [f"127.0.0.1:{self.port} inet n - n - - smtpd", "cleanup unix n - n - 0 cleanup"]
        services += ["qmgr unix n - n 300 1 qmgr", "rewrite unix - - n - - trivial-rewrite"]
        services += [f"{name} unix - - n - - bounce" for name in ("bounce", "defer", "trace")]
        services += [f"{name} unix - - n - - {name}" for name in ("smtp", "proxymap")]
        services += [f"{name} unix - - n - 1 {name}" for name in ("anvil", "scache")]
        services += ["relay unix - - n - - smtp", "postlog unix-dgram n - n - 1 postlogd"]
        services += ["tlsmgr unix - - n 1000? 1 tlsmgr"]
        (self.folder / "etc/master.cf").write_text("\n".join([*services, ""]))

    def command(self):
        return [self.postfix, "-c", self.folder / "etc", "start-fg"]

    def stop(self):
        if self.process:
            subprocess.run(
                [self.postfix, "-c", self.folder / "etc", "stop"], capture_output=True, check=False
            )
        super().stop()
