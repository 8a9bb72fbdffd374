"""What we are compared with, each run as a process: `references.py NAME FOLDER PORT MAILS CONNECTIONS`.

Both send FOLDER/mail.eml, which we made, with another unsubscribe link for every reader.
"""

import asyncio
import email.policy
import sys
from email import message_from_bytes
from pathlib import Path


def link(number):
    return f"https://example.org/pack/unsubscribe/{number:044}"


def bare_aiosmtplib(folder, port, mails, connections):
    """No queue, no record and no rendering: the ceiling for the library as it is normally used."""
    import aiosmtplib

    raw, numbers = (folder / "mail.eml").read_bytes(), iter(range(mails))

    async def connection():
        async with aiosmtplib.SMTP(
            hostname="127.0.0.1", port=port, start_tls=False, local_hostname="bench"
        ) as client:
            for number in numbers:
                await client.sendmail(
                    "pack@example.org",
                    [f"reader{number}@example.org"],
                    raw.replace(b"sample", b"%044d" % number),
                )

    async def everything():
        await asyncio.gather(*(connection() for _ in range(connections)))

    asyncio.run(everything())


def post_office(folder, port, mails, threads):
    """In its favour: bulk queueing, large batches, no log rows, and tables made beforehand (with 0 mails)."""
    import django
    from django.conf import settings
    from django.core.management import call_command

    settings.configure(
        INSTALLED_APPS=["post_office"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "django.db"}},
        EMAIL_HOST="127.0.0.1",
        EMAIL_PORT=port,
        POST_OFFICE={"THREADS_PER_PROCESS": threads, "BATCH_SIZE": 1000, "LOG_LEVEL": 0},
    )
    django.setup()
    from post_office import mail, models

    if not mails:
        (folder / "django.db").unlink(missing_ok=True)
        call_command("migrate", verbosity=0)
        return
    ours = message_from_bytes((folder / "mail.eml").read_bytes(), policy=email.policy.default)
    text, html = (ours.get_body([part]).get_content() for part in ("plain", "html"))
    sample = "https://example.org/pack/unsubscribe/sample"
    for start in range(0, mails, 1000):
        batch = [
            {
                "recipients": [f"reader{number}@example.org"],
                "sender": "pack@example.org",
                "subject": str(ours["Subject"]),
                "message": text.replace(sample, link(number)),
                "html_message": html.replace(sample, link(number)),
                "headers": {"List-Unsubscribe": f"<{link(number)}>"},
            }
            for number in range(start, min(mails, start + 1000))
        ]
        mail.send_many(batch)
    while mail.send_queued()[0]:
        pass
    assert models.Email.objects.filter(status=models.STATUS.sent).count() == mails


if __name__ == "__main__":
    name, folder, *numbers = sys.argv[1:]
    {"aiosmtplib": bare_aiosmtplib, "post_office": post_office}[name](Path(folder), *map(int, numbers))
