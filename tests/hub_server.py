"""A stand-in for the parts of the Hub's API that pushing and loading use."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote, urlsplit

COMMIT = "a" * 40


def make_hub(repos, requests, failures):
    """`repos` fills with what is pushed. A request whose path holds one of `failures` is refused, once."""

    class Hub(BaseHTTPRequestHandler):
        def answer(self, body, status=200, **headers):
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **headers}.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        def route(self):
            path, body = unquote(urlsplit(self.path).path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append((self.command, path))
            if failure := next((failure for failure in failures if failure in path), None):
                failures.remove(failure)
                return self.answer({"error": "refused"}, 403)
            if path == "/api/repos/create":
                new = json.loads(body)
                name, private = (
                    f"{new['organization']}/{new['name']}",
                    new.get("private") or new.get("visibility") == "private",
                )
                repos.setdefault(name, {"private": private, "files": {}, "variables": {}})
                return self.answer({"url": f"http://{self.headers['Host']}/{name}"})
            if path == "/api/validate-yaml":
                return self.answer({})
            match = re.match(r"(?:/api)?(?:/(?:model|dataset|space)s)?/([^/]+/[^/]+)/?([^/]*)/?[^/]*/?(.*)", path)
            if (
                not match
                or match[1] not in repos
                or (repos[match[1]]["private"] and self.headers["Authorization"] != "Bearer test-token")
            ):
                return self.answer({}, 404, X_Error_Code="RepoNotFound")
            return self.in_repo(*match.groups(), body)

        def in_repo(self, name, action, rest, body):
            repo = repos[name]
            files = repo["files"]
            if action == "preupload":
                return self.answer(
                    {
                        "files": [
                            {**file, "uploadMode": "regular", "shouldIgnore": False}
                            for file in json.loads(body)["files"]
                        ]
                    }
                )
            if action == "commit":
                added = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
                files.update({file["path"]: base64.b64decode(file["content"]) for file in added})
                return self.answer(
                    {"commitUrl": f"http://{self.headers['Host']}/{name}/commit/{COMMIT}", "commitOid": COMMIT}
                )
            if action == "variables":
                repo["variables"][json.loads(body)["key"]] = json.loads(body)["value"]
                return self.answer({})
            if action == "resolve" and rest in files:
                return self.answer(files[rest], ETag=hashlib.sha1(files[rest]).hexdigest())
            entries = [
                {"type": "file", "path": path, "size": len(files[path]), "oid": hashlib.sha1(files[path]).hexdigest()}
                for path in files
            ]
            if action == "paths-info":
                return self.answer([entry for entry in entries if entry["path"] in unquote(body.decode())])
            if action == "tree" and (inside := [entry for entry in entries if entry["path"].startswith(rest)]):
                return self.answer(inside)
            if action in ("", "revision"):
                return self.answer(
                    {
                        "id": name,
                        "sha": COMMIT,
                        "private": repo["private"],
                        "siblings": [{"rfilename": path} for path in files],
                    }
                )
            return self.answer({}, 404, X_Error_Code="EntryNotFound")

        do_GET = do_HEAD = do_POST = route

    return Hub
