apiVersion: v2
name: kalypso-member
description: Syncs one cluster type's folder of each environment, and reports its health to GitHub
version: 1.0.0
