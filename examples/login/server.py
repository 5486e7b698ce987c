#!/usr/bin/env python3
"""A login server that tells by its timing who has an account. It logs each request as CSV on standard output.

It listens on a free port of the loopback interface, tries wrong passwords on itself, and ends.
"""

import argparse
import hashlib
import hmac
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode

# Far too few for real use. The leak is then a few milliseconds, and hides in the jitter.
ROUNDS = 6000
USERS = 200
CLIENTS = 2


def stretch(password: str, salt: bytes) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", password.encode(), salt, ROUNDS)


def new_account() -> tuple[bytes, bytes]:
    salt = os.urandom(16)
    return salt, stretch(os.urandom(16).hex(), salt)


ACCOUNTS = {f"user{number}": new_account() for number in range(0, USERS, 2)}
DECOY = new_account()


def look_up(user: str) -> tuple[bytes, bytes] | None:
    time.sleep(random.uniform(0.002, 0.022))  # stands in for a busy database
    return ACCOUNTS.get(user)


def leaky_login(user: str, password: str) -> bool:
    account = look_up(user)
    if account is None:
        return False
    salt, digest = account
    return hmac.compare_digest(stretch(password, salt), digest)


def fixed_login(user: str, password: str) -> bool:
    account = look_up(user)
    salt, digest = account or DECOY
    return hmac.compare_digest(stretch(password, salt), digest) and account is not None


class Handler(BaseHTTPRequestHandler):
    is_fixed = False
    log_lock = threading.Lock()

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        user, password = form["user"][0], form["password"][0]
        login = fixed_login if self.is_fixed else leaky_login
        started = time.perf_counter()
        status = 200 if login(user, password) else 401
        ms = 1000 * (time.perf_counter() - started)
        with self.log_lock:
            print(f"/login,{str(user in ACCOUNTS).lower()},{status},{ms:.2f}", flush=True)
        self.send_response_only(status)
        self.end_headers()


def try_a_login(port: int) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("POST", "/login", urlencode({"user": f"user{random.randrange(USERS)}", "password": "guess"}))
    connection.getresponse().read()
    connection.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixed", action="store_true", help="do the same work for every name")
    parser.add_argument("--requests", type=int, default=2000)
    args = parser.parse_args()
    Handler.is_fixed = args.fixed
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print("route,account_exists,status,ms", flush=True)
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(try_a_login, [server.server_port] * args.requests))
    server.shutdown()


if __name__ == "__main__":
    main()
