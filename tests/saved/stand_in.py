"""As much of the Hub's HTTP interface as uploading and downloading a model use, on loopback and in memory."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.commits = {}  # Each repository's files after each commit.
        self.blobs = {}

    def files(self, repo):
        return self.commits[repo][-1]

    def history(self, repo):
        """Each commit's files, by its hash."""
        return {hashlib.sha1(f"{repo}{i}".encode()).hexdigest(): files for i, files in enumerate(self.commits[repo])}

    def head(self, repo):
        return list(self.history(repo))[-1]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def answer(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def do_PUT(self):
        self.server.blobs[self.path.rpartition("/")[2]] = self.body()
        self.answer({})

    def do_POST(self):
        hub, path, body = self.server, urlsplit(self.path).path, self.body()
        if path == "/api/repos/create":
            asked = json.loads(body)
            repo = f"{asked.get('organization') or 'me'}/{asked['name']}"
            hub.commits.setdefault(repo, [{}])
            self.answer({"url": f"{hub.address}/{repo}"})
        elif path == "/api/validate-yaml":
            yaml.safe_load(json.loads(body)["content"].split("---\n")[1])
            self.answer({})
        elif "/preupload/" in path:
            modes = {True: "lfs", False: "regular"}
            files = [file | {"uploadMode": modes[file["size"] > 100_000]} for file in json.loads(body)["files"]]
            self.answer({"files": [file | {"shouldIgnore": False} for file in files]})
        elif path.endswith("/objects/batch"):
            objects = json.loads(body)["objects"]
            links = [{"actions": {"upload": {"href": f"{hub.address}/blobs/{one['oid']}"}}} | one for one in objects]
            self.answer({"transfer": "basic", "objects": links})
        elif found := re.fullmatch(r"/api/models/(.+)/commit/main", path):
            files = dict(hub.files(found[1]))
            for line in map(json.loads, body.splitlines()):
                value = line["value"]
                if line["key"] != "header":
                    files[value["path"]] = (
                        hub.blobs[value["oid"]] if "oid" in value else base64.b64decode(value["content"])
                    )
            hub.commits[found[1]].append(files)
            head = hub.head(found[1])
            self.answer({"commitUrl": f"{hub.address}/{found[1]}/commit/{head}", "commitOid": head})
        else:
            self.answer({}, 404)

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/(resolve|tree|revision)/([^/]+)/?(.*))?", path)
        if not found or found[1] not in hub.commits:
            return self.answer({}, 404, X_Error_Code="RepoNotFound")
        repo, verb, revision, name = found.groups()
        head = revision if revision in hub.history(repo) else hub.head(repo)
        files = hub.history(repo)[head]
        marks = {file: hashlib.sha1(data).hexdigest() for file, data in files.items()}
        if verb == "resolve" and name in files:
            self.answer(files[name], X_Repo_Commit=head, ETag=f'"{marks[name]}"')
        elif name:
            self.answer({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=head)
        elif verb == "tree":
            self.answer(
                [{"type": "file", "path": file, "size": len(files[file]), "oid": marks[file]} for file in files]
            )
        else:
            self.answer({"id": repo, "sha": head, "siblings": [{"rfilename": file} for file in files]})

    do_HEAD = do_GET
