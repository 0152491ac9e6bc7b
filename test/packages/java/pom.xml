<?xml version="1.0" encoding="UTF-8"?>
<!-- .ci/packages gives the versions, and the folder that jsii-pacmak wrote to. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>lake</artifactId>
  <version>1</version>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.source>11</maven.compiler.source>
    <maven.compiler.target>11</maven.compiler.target>
  </properties>

  <repositories>
    <repository>
      <id>built</id>
      <url>file://${built}</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>io.github.cdklakegovernance</groupId>
      <artifactId>cdk-lake-governance</artifactId>
      <version>${library.version}</version>
    </dependency>
    <dependency>
      <groupId>software.amazon.awscdk</groupId>
      <artifactId>aws-cdk-lib</artifactId>
      <version>[${cdk.version}]</version>
    </dependency>
    <dependency>
      <groupId>software.constructs</groupId>
      <artifactId>constructs</artifactId>
      <version>[${constructs.version}]</version>
    </dependency>
    <dependency>
      <groupId>io.github.cdklabs</groupId>
      <artifactId>cdknag</artifactId>
      <version>[${nag.version}]</version>
    </dependency>
  </dependencies>
</project>
